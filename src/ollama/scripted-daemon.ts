import type { ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { serveLoopback } from '../loopback-server.ts';
import { sha256 } from '../proof/sha256.ts';
import { localName, sameName } from './model-name.ts';

/** An entry of `/api/tags`, as it goes on the wire. */
export interface ScriptedModel {
  name: string;
  digest: string;
  modified_at: string;
  [field: string]: unknown;
}

export interface Received {
  readonly method: string;
  readonly path: string;
  readonly body: Buffer;
}

export interface ScriptedCall extends Received {
  /** For faults below JSON: `response.destroy()`, half a reply, or no reply at all. */
  readonly response: ServerResponse;
  /** Answers with this status and value. A string is sent as it is. */
  json(value: unknown, status?: number): void;
  /** Answers an inference request with this content, streamed if it asks for that. `final` overrides the last frame. */
  say(content: string, final?: object): void;
  /** Answers as if there were no hook. */
  proceed(): void;
}

/** Replaces a route's answer. A hook that answers nothing leaves the caller waiting. */
export type Hook = (call: ScriptedCall) => unknown;

export interface Script {
  models: ScriptedModel[];
  /** The entries of `/api/ps`. An answered inference request adds its model, on the CPU, unless it is there. */
  resident: { name: string; digest: string; size: number; size_vram: number }[];
  version: string;
  contextLength: number;
  capabilities: string[];
  /** What the model says. */
  answer: string;
  /** By path, such as `/api/chat`. */
  hooks: Record<string, Hook | undefined>;
}

/** Every field of the script may be changed while it runs. */
export interface ScriptedDaemon extends Script {
  readonly url: string;
  readonly received: Received[];
  /** The part of `received` that asked for inference. */
  inferences(): Received[];
  close(): Promise<void>;
}

export const SCRIPTED_TAG = 'scripted:v1';
export const SCRIPTED_DIGEST = sha256(SCRIPTED_TAG);

const INFERENCE_ROUTES = ['/api/chat', '/api/generate', '/api/embed'];

export function scriptedModel(name: string = SCRIPTED_TAG, digest: string = sha256(name)): ScriptedModel {
  return { name, digest, modified_at: '2026-01-01T00:00:00Z', size: 1024 };
}

/** Speaks Ollama's protocol with no model behind it: for the demo, and for faults that a real daemon cannot show. */
export async function startScriptedDaemon(script: Partial<Script> = {}): Promise<ScriptedDaemon> {
  const { url, close } = await serveLoopback('127.0.0.1:0', async (request, response) => {
    try {
      const received = { method: request.method ?? '', path: request.url ?? '', body: await buffer(request) };
      daemon.received.push(received);
      const call: ScriptedCall = {
        ...received,
        response,
        json(value, status = 200) {
          response.writeHead(status, { 'content-type': 'application/json' });
          response.end(typeof value === 'string' ? value : JSON.stringify(value));
        },
        say: (content, final) => say(daemon, call, content, final),
        proceed: () => answer(daemon, call),
      };
      await (daemon.hooks[call.path] ?? call.proceed)(call);
    } catch {
      response.destroy();
    }
  });
  const daemon: ScriptedDaemon = {
    models: [scriptedModel()],
    resident: [],
    version: '0.24.0',
    contextLength: 131072,
    capabilities: ['completion', 'tools'],
    answer: '{"findings":[],"summary":"Nothing to report.","verdict":"pass"}',
    hooks: {},
    ...script,
    url,
    received: [],
    inferences: () => daemon.received.filter(({ path }) => INFERENCE_ROUTES.includes(path)),
    close,
  };
  return daemon;
}

function answer(script: Script, call: ScriptedCall): void {
  if (call.path === '/api/version') call.json({ version: script.version });
  else if (call.path === '/api/tags') call.json({ models: script.models });
  else if (call.path === '/api/ps') call.json({ models: script.resident });
  else if (call.path === '/api/show')
    call.json({
      template: '{{ .Prompt }}',
      capabilities: script.capabilities,
      model_info: { 'general.architecture': 'scripted', 'scripted.context_length': script.contextLength },
    });
  else if (INFERENCE_ROUTES.includes(call.path)) call.say(script.answer);
  else call.json('404 page not found', 404);
}

function say(script: Script, call: ScriptedCall, content: string, final: object = {}): void {
  const { model, stream = true, input } = JSON.parse(call.body.toString());
  const entry = script.models.find(({ name }) => sameName(localName(name), model));
  if (entry && !script.resident.some(({ digest }) => digest === entry.digest))
    script.resident.push({ name: entry.name, digest: entry.digest, size: 1024, size_vram: 0 });

  const frame = (text: string): object => ({
    model,
    created_at: new Date().toISOString(),
    ...(call.path === '/api/chat' ? { message: { role: 'assistant', content: text } } : { response: text }),
    done: false,
  });
  const end = { done: true, done_reason: 'stop', prompt_eval_count: 1, eval_count: 1, ...final };
  if (call.path === '/api/embed') call.json({ model, embeddings: [input].flat().map(() => [0.6, 0.8]), ...final });
  else if (!stream) call.json({ ...frame(content), ...end });
  else {
    call.response.writeHead(200, { 'content-type': 'application/x-ndjson' });
    for (const word of content.split(/(?<= )/)) call.response.write(`${JSON.stringify(frame(word))}\n`);
    call.response.end(`${JSON.stringify({ ...frame(''), ...end })}\n`);
  }
}
