// The same calls on a warm tiny model, straight to Ollama and through `vouchlog gateway`, taken in turn.
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { clientsOf, collect, gatewayProcess, messages, poster } from '../support/gateway.ts';
import { startOllama } from '../support/ollama.ts';
import { authorizationFor } from '../support/runs.ts';
import { median } from './measure.ts';

const model = 'tiny:v1';
const budget = { contextTokens: 8192, outputTokens: 500 };
const options = { num_gpu: 0, num_thread: 1, num_ctx: budget.contextTokens, num_predict: budget.outputTokens };
const chat = { model, messages, stream: false, options };
const long = [{ role: 'user', content: 'All work and no play. '.repeat(200) }];

const workloads = [
  { work: 'chat', rounds: 1000, path: '/api/chat', body: chat },
  { work: 'chat, streamed', rounds: 300, path: '/api/chat', body: { ...chat, stream: true } },
  { work: 'OpenAI chat', rounds: 300, path: '/api/chat', via: '/v1/chat/completions', body: chat },
  { work: 'chat, 4,400-token prompt', rounds: 100, path: '/api/chat', body: { ...chat, messages: long } },
  { work: 'embed 1 text', rounds: 300, path: '/api/embed', body: { model, input: 'hi', options } },
  { work: 'embed 64 texts', rounds: 50, path: '/api/embed', body: { model, input: Array(64).fill('hi'), options } },
  { work: '500 tokens, streamed', rounds: 30, path: '/api/chat', body: { ...chat, model: 'babble:v1', stream: true } },
  { work: 'chat, 20 models installed', rounds: 300, path: '/api/chat', body: chat, moreModels: 18 },
];

/** What apps call, and the least that can call: a client's own time counts on both sides, and so lowers the ratio. */
const clients = {
  ollama(url) {
    const { ollama } = clientsOf(url);
    return async (path, body) => {
      const answer = await ollama[path.slice('/api/'.length)]({ ...body });
      if (body.stream) await collect(answer);
    };
  },
  'node:http'(url) {
    const post = poster(url);
    return async (path, body) => assert.equal((await post(path, body)).status, 200);
  },
};

const rounded = (value) => Number(value.toFixed(2));

export async function benchGateway() {
  const ollama = await startOllama();
  const tiny = authorizationFor({
    model: { tag: model, digest: await ollama.create(model, { say: ['Hello', ' there'] }) },
    budget,
  });
  const babble = authorizationFor({
    model: { tag: 'babble:v1', digest: await ollama.create('babble:v1', { babble: true }) },
    budget,
  });
  const gateway = await gatewayProcess(ollama.url, [tiny, babble]);
  const timed = async (call, path, body) => {
    const start = performance.now();
    await call(path, body);
    return performance.now() - start;
  };
  try {
    const rows = [];
    for (const { work, rounds, path, via = path, body, moreModels = 0 } of workloads) {
      for (let made = 0; made < moreModels; made++) await ollama.create(`other${made}:v1`, { say: [`other${made}`] });
      for (const client of via === path ? Object.keys(clients) : ['node:http']) {
        const [direct, governed] = [ollama.url, gateway.url].map(clients[client]);
        const pairs = [];
        for (let round = 0; round < 1.5 * rounds; round++)
          pairs.push([await timed(direct, path, body), await timed(governed, via, body)]);
        const [directMs, gatewayMs] = [0, 1].map((side) => median(pairs.slice(-rounds).map((pair) => pair[side])));
        const ratio = rounded(gatewayMs / directMs);
        rows.push({ work, client, directMs: rounded(directMs), gatewayMs: rounded(gatewayMs), ratio });
      }
    }
    return rows;
  } finally {
    await gateway.stop();
    await ollama.stop();
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.table(await benchGateway());
