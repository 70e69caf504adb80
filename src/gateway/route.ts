import { unescape as percentDecoded } from 'node:querystring';
import { messageOf, VouchlogError } from '../errors.ts';
import type { Call } from './call.ts';
import type { Client } from './client.ts';
import type { Context } from './context.ts';
import type { JsonDocument } from './json-document.ts';
import { openAiModel, openAiModels, running, show, tags, version } from './lookups.ts';
import { readChat, readEmbed, readGenerate } from './ollama-call.ts';
import { readCompletion, readEmbeddings } from './openai-call.ts';
import { nameOr, Refused } from './refused.ts';
import { refuse, serveCall } from './serve-call.ts';

const calls: Readonly<Record<string, (body: JsonDocument) => Call>> = {
  'POST /api/chat': readChat,
  'POST /api/generate': readGenerate,
  'POST /api/embed': readEmbed,
  'POST /v1/chat/completions': readCompletion,
  'POST /v1/embeddings': readEmbeddings,
};

const lookups: Readonly<Record<string, (context: Context, client: Client) => Promise<object>>> = {
  'GET /api/version': version,
  'GET /api/tags': tags,
  'GET /api/ps': running,
  'POST /api/show': show,
  'GET /v1/models': openAiModels,
};

const ONE_MODEL = 'GET /v1/models/';

/** Serves one request to its end. Never rejects. */
export async function route(context: Context, client: Client): Promise<void> {
  try {
    await dispatch(context, client).catch((error) => {
      if (!(error instanceof Refused)) throw error;
      return refuse(context, client, error);
    });
  } catch (error) {
    const code = error instanceof VouchlogError ? error.code : 'internal-error';
    context.notify(`A call failed: ${messageOf(error)}`);
    client.fail({ status: code === 'daemon-unavailable' ? 502 : 500, code, message: messageOf(error) });
  }
}

async function dispatch(context: Context, client: Client): Promise<void> {
  const asked = `${client.method === 'HEAD' ? 'GET' : client.method} ${client.path}`;
  const read = calls[asked];
  if (read) return serveCall(context, client, read);
  const lookup = lookups[asked];
  if (lookup) return client.json(await lookup(context, client));
  if (asked.startsWith(ONE_MODEL))
    return client.json(await openAiModel(context, percentDecoded(asked.slice(ONE_MODEL.length))));
  // Clients probe this before their first call, and some compare the words.
  if (asked === 'GET /') return client.end('text/plain', 'Ollama is running');
  const served = Object.keys({ ...calls, ...lookups }).join(', ');
  const message = `${client.method} ${nameOr('to that path', client.path)} is not allowed. The gateway serves ${served}.`;
  throw new Refused('route-not-allowed', message);
}
