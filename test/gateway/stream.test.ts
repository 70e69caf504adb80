import assert from 'node:assert/strict';
import { once } from 'node:events';
import { get, request } from 'node:http';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import OpenAI from 'openai';
import { MAX_BODY_BYTES } from '../../src/gateway/client.ts';
import { Relay } from '../../src/gateway/relay.ts';
import { SCRIPTED_TAG as model, scriptedModel } from '../../src/ollama/scripted-daemon.ts';
import { collect, messages, scriptedGateway, until } from '../support/gateway.ts';
import { authorizationFor } from '../support/runs.ts';

const line = (message, done = false) => `${JSON.stringify({ model: `${model}:local`, message, done })}\n`;
const text = (content) => line({ content });
const toolCall = line({ content: '', tool_calls: [{ function: { name: 'delete', arguments: {} } }] });
const final = line({ content: '' }, true);
const streamed = { model, messages, stream: true };

test('text streams at once; a tool call and the final frame wait until the postflight is durable', async (t) => {
  const { ollama, daemon, ledger } = await scriptedGateway(t);
  let postflight;
  const frames = [];
  daemon.hooks['/api/chat'] = async ({ response }) => {
    response.write(text('now'));
    await until(() => frames.length === 1);
    daemon.hooks['/api/tags'] = (call) => {
      postflight = call;
    };
    response.end(toolCall + text('later') + final);
  };
  const reading = (async () => {
    for await (const frame of await ollama.chat(streamed))
      frames.push([frame.message.content, (await ledger.runRows({ limit: 1 }))[0].outcome]);
  })();
  await until(() => postflight);
  await sleep(100);
  assert.deepEqual(frames, [['now', 'incomplete']]);
  postflight.proceed();
  await reading;
  assert.deepEqual(frames.slice(1), [
    ['', 'completed'],
    ['later', 'completed'],
    ['', 'completed'],
  ]);
});

test('a failed postflight ends the stream with an error, and the receipt says that text was released', async (t) => {
  const { ollama, openai, daemon, receipt } = await scriptedGateway(t);
  const swappingAfter = (reply) => {
    daemon.models = [scriptedModel()];
    daemon.hooks['/api/chat'] = ({ response }) => {
      daemon.models = [scriptedModel(model, 'f'.repeat(64))];
      response.end(reply);
    };
  };
  for (const [call, raised] of [
    [() => ollama.chat(streamed), /identity-changed: .*\(run \w{26}\)/],
    [
      () => openai.chat.completions.create(streamed),
      (error) => error instanceof OpenAI.APIError && error.code === 'identity-changed',
    ],
  ]) {
    swappingAfter(text('early') + toolCall + final);
    const parts = [];
    await assert.rejects(collect(call(), parts), raised);
    assert.equal(parts.length, 1);
    const { outcome, gateway } = await receipt();
    assert.deepEqual([outcome, gateway.releasedBeforePostflight], ['refused', true]);
  }

  for (const [stream, reply] of [
    [true, toolCall + final],
    [false, line({ content: 'void' }, true)],
  ]) {
    swappingAfter(reply);
    await assert.rejects(ollama.chat({ ...streamed, stream }), {
      status_code: 403,
      message: /^identity-changed(?!.*(delete|void))/,
    });
    assert.equal((await receipt()).gateway.releasedBeforePostflight, false);
  }
});

test('a stream that fails or stops under 200 is an error, and is not tried again', async (t) => {
  const { openai, daemon } = await scriptedGateway(t);
  for (const [code, end] of [
    ['reply-invalid', (response) => response.end('{"error":"the runner stopped"}\n')],
    ['reply-invalid', (response) => response.end(toolCall)],
    ['transport-failed', (response) => response.destroy()],
  ]) {
    const parts = [];
    daemon.hooks['/api/chat'] = async ({ response }) => {
      response.write(text('part'));
      await until(() => parts.length > 0);
      end(response);
    };
    await assert.rejects(collect(openai.chat.completions.create(streamed), parts), { code, message: /^(?!.*delete)/ });
    assert.equal(parts.length, 1);
  }
  assert.equal(daemon.inferences().length, 3);
});

test('a retry before any text was released sends the same bytes and starts clean', async (t) => {
  const { ollama, daemon, receipt } = await scriptedGateway(t);
  const faults = [
    (call) => call.json('busy', 503),
    ({ response }) => response.write('{"half', () => response.destroy()),
  ];
  daemon.hooks['/api/chat'] = (call) => (faults.shift() ?? call.proceed)(call);
  assert.deepEqual(
    (await collect(ollama.chat(streamed))).map(({ message }) => message.content),
    ['one ', 'two ', 'three', ''],
  );
  const { requests, gateway } = await receipt();
  assert.deepEqual([requests[0].attempts, gateway.releasedBeforePostflight], [3, true]);
  assert.equal(new Set(daemon.inferences().map(({ body }) => body.toString())).size, 1);
});

test('a deadline or a daemon that is down is a refusal that the client does not retry', async (t) => {
  const approved = [authorizationFor({ lifecycle: { requestSeconds: 1 } })];
  const { openai, daemon, ledger } = await scriptedGateway(t, {
    approved,
    script: { hooks: { '/api/chat': () => {} } },
  });
  await assert.rejects(openai.chat.completions.create({ model, messages }), { status: 424, code: 'deadline-exceeded' });
  await daemon.close();
  await assert.rejects(openai.chat.completions.create({ model, messages }), {
    status: 424,
    code: 'identity-unavailable',
  });
  assert.equal((await ledger.runRows({ limit: 9 })).length, 2);
  await assert.rejects(openai.models.list(), { status: 502, code: 'daemon-unavailable' });
});

test('if the ledger cannot record, nothing is sent', async (t) => {
  const { ollama, daemon, ledger } = await scriptedGateway(t);
  daemon.hooks['/api/tags'] = (call) => ledger.close().then(call.proceed);
  await assert.rejects(ollama.chat(streamed), { status_code: 500, message: /^ledger-unavailable/ });
  assert.deepEqual(daemon.inferences(), []);
});

test('a client that leaves aborts the daemon, and leaves an unconfirmed attempt', async (t) => {
  const { post, daemon, receipt } = await scriptedGateway(t);
  for (const stream of [true, false]) {
    const leaving = new AbortController();
    let aborted = false;
    daemon.hooks['/api/chat'] = async ({ response }) => {
      leaving.abort();
      await once(response, 'close');
      aborted = true;
    };
    await assert.rejects(post('/api/chat', { ...streamed, stream }, { signal: leaving.signal }));
    await until(() => aborted);
    const { outcome, requests, stops } = await receipt();
    assert.deepEqual(
      [outcome, requests[0].serverCompletion, stops[0].code],
      ['incomplete', 'unconfirmed', 'interrupted'],
    );
  }
});

test('a slow reader holds the daemon back and keeps its place; one call too many gets a 503', async (t) => {
  const { url, post, daemon } = await scriptedGateway(t, { maxCalls: 1 });
  const megabyte = text('x'.repeat(1 << 20));
  let written = 0;
  let stalled = false;
  daemon.hooks['/api/chat'] = async ({ response }) => {
    for (; written < 48; written++) {
      response.write(megabyte);
      const drained = once(response, 'drain');
      if (await Promise.race([drained.then(() => false), sleep(500, true, { ref: false })])) stalled = true;
      await drained;
    }
    response.end(final);
  };
  const [response] = await once(
    request(`${url}/api/chat`, { method: 'POST' }).end(JSON.stringify(streamed)),
    'response',
  );
  await until(() => stalled);
  assert.ok(written < 32, `${written} MiB left the daemon`);
  const full = await post('/api/chat', streamed);
  assert.deepEqual(
    [full.status, full.headers.get('retry-after'), (await full.json()).code],
    [503, '1', 'gateway-busy'],
  );

  const received = Buffer.concat(await response.toArray()).toString();
  assert.ok(received === (megabyte.repeat(48) + final).replaceAll(':local', ''));
  await until(async () => (await fetch(url)).ok);
});

test('bodies count against one limit by their length, so many small chunked ones fit and a ninth huge one does not', async (t) => {
  const { url, post } = await scriptedGateway(t);
  const begin = (headers) => {
    const begun = request(`${url}/api/chat`, { method: 'POST', headers: { expect: '100-continue', ...headers } });
    return once(
      begun.on('error', () => {}),
      'continue',
    );
  };
  for (let calls = 0; calls < 20; calls++) await begin({ 'transfer-encoding': 'chunked' });
  for (let calls = 0; calls < 7; calls++) await begin({ 'content-length': MAX_BODY_BYTES });
  assert.equal((await post('/api/chat', { model, messages, stream: false })).status, 200);
  await until(async () => {
    await begin({ 'content-length': MAX_BODY_BYTES });
    return (await post('/api/chat', { model, messages, stream: false })).status === 503;
  });
});

test('a foreign Host or Origin is refused', async (t) => {
  const { url, post, daemon } = await scriptedGateway(t);
  assert.equal((await post('/api/chat', streamed, { headers: { origin: 'http://site.example' } })).status, 403);
  const [response] = await once(get(`${url}/api/tags`, { headers: { host: 'site.example' } }), 'response');
  assert.equal(response.resume().statusCode, 403);
  assert.deepEqual(daemon.received, []);
});

test('however a reply is cut into chunks, exactly the text before its first tool call is released early', () => {
  const lines = fc.array(fc.oneof(fc.string({ unit: 'grapheme' }).map(text), fc.constant(toolCall)));
  fc.assert(
    fc.property(lines, fc.integer({ min: 1, max: 200 }), (lines, size) => {
      const reply = Buffer.from(lines.join('') + final);
      const relay = new Relay('/api/chat', `${model}:local`, (line) => `${line}\n`);
      let early = '';
      for (let at = 0; at < reply.length; at += size) early += relay.release(reply.subarray(at, at + size));
      assert.equal(early, lines.join('').split(toolCall)[0]);
      assert.equal(early + relay.rest(reply), reply.toString());
    }),
    { seed: 1 },
  );
});
