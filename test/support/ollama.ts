import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { serveLoopback } from '../../src/loopback-server.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { tempDir } from './cli.ts';
import { type TinyModel, tinyGguf } from './tiny-gguf.ts';

export const PASSING_REVIEW = '{"findings":[],"summary":"ok","verdict":"pass"}';
const TEMPLATE = '{{ range .Messages }}{{ .Role }}: {{ .Content }} {{ end }}assistant: ';

interface ModelOptions extends TinyModel {
  template?: string;
  system?: string;
  messages?: { role: string; content: string }[];
}

export async function freePort(): Promise<number> {
  const { url, close } = await serveLoopback('127.0.0.1:0', () => {});
  await close();
  return Number(new URL(url).port);
}

/** A real Ollama of this test's own, with an empty store. Guard the test with `needs('ollama')`, and use 1 thread. */
export async function startOllama(env: Record<string, string> = {}) {
  const home = tempDir();
  const modelsDir = join(home, 'models');
  mkdirSync(modelsDir);
  const host = `127.0.0.1:${await freePort()}`;
  const url = `http://${host}`;
  // Without OLLAMA_NO_CLOUD the daemon calls out as it starts.
  const own = { HOME: home, USERPROFILE: home, OLLAMA_MODELS: modelsDir, OLLAMA_HOST: host, OLLAMA_NO_CLOUD: '1' };
  const child = spawn('ollama', ['serve'], {
    env: { ...process.env, ...own, ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(child, 'exit');
  const kill = () => child.kill();
  process.on('exit', kill);
  let log = '';
  child.stderr.setEncoding('utf8').on('data', (text) => {
    log = (log + text).slice(-20_000);
  });

  const call = async (path: string, body?: object | Buffer, method = body ? 'POST' : 'GET') => {
    const response = await fetch(url + path, { method, body: Buffer.isBuffer(body) ? body : JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`Ollama answered ${path} with ${response.status}: ${text}`);
    return text && JSON.parse(text);
  };
  const digestOf = async (tag: string): Promise<string> =>
    (await call('/api/tags')).models.find(({ name }) => name === tag).digest;

  // Its own log line first: until then, whatever answers on that port is not this daemon.
  for (const deadline = Date.now() + 60_000; !log.includes(`Listening on ${host}`); await sleep(20)) {
    if (child.exitCode !== null || Date.now() > deadline) throw new Error(`Ollama did not start:\n${log}`);
  }
  await call('/api/version');

  return {
    url,
    modelsDir,
    digestOf,
    /** Makes a tiny model under `tag`, replacing any that is there, and gives its digest. */
    async create(tag: string, { template = TEMPLATE, system, messages, ...model }: ModelOptions = {}) {
      const weights = tinyGguf(model);
      const blob = `sha256:${sha256(weights)}`;
      await call(`/api/blobs/${blob}`, weights);
      await call('/api/create', {
        model: tag,
        files: { 'tiny.gguf': blob },
        template,
        system,
        messages,
        stream: false,
      });
      return digestOf(tag);
    },
    /** Points `tag` at the model that `source` names, as `ollama cp` does, and gives its digest. */
    async repoint(tag: string, source: string) {
      await call('/api/copy', { source, destination: tag });
      return digestOf(tag);
    },
    remove: (tag: string) => call('/api/delete', { model: tag }, 'DELETE'),
    async stop() {
      process.off('exit', kill);
      kill();
      await exited;
    },
  };
}
