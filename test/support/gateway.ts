import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Ollama } from 'ollama';
import OpenAI from 'openai';
import { startGateway } from '../../src/gateway/start-gateway.ts';
import { openForRecording } from '../../src/ledger/ledger.ts';
import { readReceipt } from '../../src/ledger/load-run.ts';
import { startScriptedDaemon } from '../../src/ollama/scripted-daemon.ts';
import { tempDir, workspace } from './cli.ts';
import { authorizationFor } from './runs.ts';

export const messages = [{ role: 'user', content: 'hi' }];

export async function until(condition) {
  for (const deadline = Date.now() + 60_000; ; await sleep(10)) {
    const value = await condition();
    if (value) return value;
    assert.ok(Date.now() < deadline, `Timed out waiting for ${condition}`);
  }
}

/** The official clients, with nothing changed but the URL, and a way to post exact bytes. */
export function clientsOf(url: string) {
  return {
    url,
    ollama: new Ollama({ host: url }),
    openai: new OpenAI({ baseURL: `${url}/v1`, apiKey: 'unused' }),
    post: (path: string, body: string | object, init = {}) =>
      fetch(url + path, { method: 'POST', body: typeof body === 'string' ? body : JSON.stringify(body), ...init }),
  };
}

/** A gateway in this process, on a ledger of its own. */
export async function gatewayTo(endpoint: string, authorizations, options = {}) {
  const location = join(tempDir(), 'ledger.db');
  const ledger = await openForRecording({ location });
  const notices: string[] = [];
  const onNotice = (notice) => notices.push(notice);
  const gateway = await startGateway(ledger, { authorizations, listen: '0', endpoint, onNotice, ...options });
  /** Of the run that a response names, or else of the latest, once it has ended. */
  const receipt = (response?: Response) =>
    until(async () => {
      const found = await readReceipt(ledger, response ? response.headers.get('x-vouchlog-run') : 'latest');
      return found.final && found;
    });
  const close = async () => {
    gateway.disconnect();
    await gateway.close();
    await ledger.close();
  };
  return { ...clientsOf(gateway.url), gateway, ledger, location, notices, receipt, close };
}

export async function scriptedGateway(t, { script = {}, approved = [authorizationFor()], ...options } = {}) {
  const daemon = await startScriptedDaemon({ answer: 'one two three', ...script });
  const served = await gatewayTo(daemon.url, approved, options);
  t.after(() => served.close().then(daemon.close));
  const sent = () => JSON.parse(daemon.inferences().at(-1).body.toString());
  return { ...served, daemon, sent };
}

/** `vouchlog gateway` as a process, with its approvals in auth-0.json and so on. */
export async function gatewayProcess(endpoint: string, approved = [authorizationFor()], args: string[] = []) {
  const files = Object.fromEntries(approved.map((document, at) => [`auth-${at}.json`, JSON.stringify(document)]));
  const space = workspace(files);
  const started = space.start([
    'gateway',
    '--auth',
    ...Object.keys(files),
    '--listen',
    '127.0.0.1:0',
    '--endpoint',
    endpoint,
    '--json',
    ...args,
  ]);
  await until(
    () => started.seen.stdout.endsWith('\n') || (started.child.exitCode !== null && assert.fail(started.seen.stderr)),
  );
  const stop = () => {
    started.child.kill();
    return started.done;
  };
  return { ...space, ...started, ...clientsOf(JSON.parse(started.seen.stdout).url), stop };
}

export async function collect(stream, into = []) {
  for await (const part of await stream) into.push(part);
  return into;
}

/** A lean keep-alive client, for load and timing. */
export function poster(url: string) {
  const agent = new Agent({ keepAlive: true });
  return async (path: string, body: object) => {
    const [response] = await once(request(url + path, { method: 'POST', agent }).end(JSON.stringify(body)), 'response');
    await once(response.resume(), 'end');
    return { status: response.statusCode, run: response.headers['x-vouchlog-run'] };
  };
}
