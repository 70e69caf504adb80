import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { Client } from '../../src/gateway/client.ts';
import { serveLoopback } from '../../src/loopback-server.ts';
import { SCRIPTED_TAG as model } from '../../src/ollama/scripted-daemon.ts';
import { messages, poster, scriptedGateway, until } from '../support/gateway.ts';

const MIB = 1 << 20;

async function unread(url, stream) {
  const sent = request(`${url}/api/chat`, { method: 'POST' }).end(JSON.stringify({ model, messages, stream }));
  const [response] = await once(sent, 'response');
  return response.on('error', () => {});
}

test('stopping takes no new connection, and waits for a finished answer that is still being read', async (t) => {
  const answer = 'x'.repeat(24 * MIB);
  const { url, gateway } = await scriptedGateway(t, { script: { answer } });
  const response = await unread(url, false);
  const closed = gateway.close();
  await assert.rejects(poster(url)('/api/chat', {}), { code: 'ECONNREFUSED' });
  assert.equal(JSON.parse(Buffer.concat(await response.toArray())).message.content.length, answer.length);
  await closed;
});

test('a connection has no timeout left on it once its answer has been read', async (t) => {
  const { url, close } = await serveLoopback('0', (request, response) => {
    const client = new Client(request, response);
    client.json({});
    client.closed.then(() => timeouts.push(request.socket.timeout));
  });
  const timeouts = [];
  t.after(close);
  await poster(url)('/', {});
  await until(() => timeouts.length > 0);
  assert.deepEqual(timeouts, [0]);
});

test('memory stays flat while readers stall on a daemon that would never stop', async (t) => {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  const held = () => {
    collectGarbage();
    const { heapUsed, external } = process.memoryUsage();
    return (heapUsed + external) / MIB;
  };
  const { url, daemon } = await scriptedGateway(t);
  const frame = `${JSON.stringify({ model: `${model}:local`, message: { content: 'x'.repeat(16_000) } })}\n`;
  let written = 0;
  daemon.hooks['/api/chat'] = async ({ response }) => {
    for (; ; written++) if (!response.write(frame)) await once(response, 'drain');
  };
  const before = held();
  const readers = await Promise.all(Array.from({ length: 8 }, () => unread(url, true)));
  await until(async () => {
    const earlier = written;
    await sleep(1000);
    return written === earlier;
  });
  // What the system's socket buffers took has passed through the gateway, and is kept for the reply's hash.
  const each = (held() - before) / readers.length;
  assert.ok(each < 16, `each stalled reader holds ${each} MiB`);
  assert.ok(readers.every(({ complete, destroyed }) => !complete && !destroyed));
  for (const reader of readers) reader.destroy();
  await until(() => held() - before < 16);
  t.diagnostic(`${each.toFixed(1)} MiB a reader`);
});
