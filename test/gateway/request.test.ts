import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import fc from 'fast-check';
import { MAX_BODY_BYTES } from '../../src/gateway/client.ts';
import { countValues, JsonDocument, MAX_VALUES } from '../../src/gateway/json-document.ts';
import { openForRecording } from '../../src/ledger/ledger.ts';
import { SCRIPTED_TAG as model, scriptedModel } from '../../src/ollama/scripted-daemon.ts';
import { canonicalSha256 } from '../../src/proof/canonical-json.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { messages, scriptedGateway } from '../support/gateway.ts';
import { authorizationFor } from '../support/runs.ts';

const governed = { num_ctx: 8192, num_gpu: 0, num_predict: 256, num_thread: 1 };
const fixed = { model: `${model}:local`, truncate: false, shift: false };
const chatWith = (members) => `{"model":"${model}","messages":${JSON.stringify(messages)},"stream":false${members}}`;
const image = [{ role: 'user', content: 'hi', images: ['aGk='] }];
const imageUrl = (url) => [{ role: 'user', content: [{ type: 'image_url', image_url: { url } }] }];

test('no spelling of a key or a name changes what reaches the daemon, and each hash is that of its bytes', async (t) => {
  const { post, daemon, receipt, sent } = await scriptedGateway(t);
  await post('/api/chat', chatWith(''));
  assert.deepEqual(sent(), { ...fixed, messages, stream: false, options: governed });
  const [{ body: expected }] = daemon.inferences();

  for (const [body, dropped] of [
    [chatWith(',"OPTIONS":null'), []],
    [chatWith(',"options":{"num_gpu":0,"num_thread":1},"optionſ":null,"MODEL":null'), []],
    [chatWith(',"options":{"num_gpu":null,"main_gpu":1},"keep_alive":0'), ['options.main_gpu', 'keep_alive']],
    [
      chatWith(',"truncate":true,"shift":true,"__proto__":{"a b":1},"a b":1'),
      ['truncate', 'shift', '__proto__', '(unnamed)'],
    ],
    [`\ufeff${chatWith('').replace(model, 'SCRIPTED:V1:local')}\r\n`, []],
  ]) {
    const { requests, gateway } = await receipt(await post('/api/chat', body));
    assert.deepEqual(daemon.inferences().at(-1).body, expected, body);
    assert.deepEqual([requests[0].sha256, gateway.dropped], [sha256(expected), dropped]);
  }
  assert.equal(daemon.inferences().length, 6);

  daemon.received.length = 0;
  for (const [body, code] of [
    [chatWith(',"options":{"num_gpu":0},"options":{"num_gpu":99}'), 'request-invalid'],
    [chatWith(',"optionſ":{"num_gpu":99}'), 'request-invalid'],
    [chatWith(',"options":{"NUM_GPU":99}'), 'request-invalid'],
    [chatWith(',"Model":"big:cloud"'), 'request-invalid'],
    [chatWith('').replace(model, `${model}:cloud`), 'model-not-local'],
    [chatWith('').replace(model, `${model}-CLOUD`), 'model-not-local'],
  ]) {
    assert.equal((await receipt(await post('/api/chat', body))).refusal.code, code, body);
  }
  assert.deepEqual(daemon.received, []);
});

test('what the approval forbids is refused and recorded, and the daemon hears nothing', async (t) => {
  const [expired, revoked] = [
    authorizationFor({ model: { tag: 'old:v1' }, expiresAt: '2020-01-01T00:00:00Z' }),
    authorizationFor({ model: { tag: 'ended:v1' } }),
  ];
  const { post, daemon, ledger, receipt } = await scriptedGateway(t, {
    approved: [authorizationFor(), expired, revoked],
  });
  await ledger.revoke(canonicalSha256(revoked), { reason: 'withdrawn' });
  for (const [path, request, code, status = 403] of [
    ['/api/chat', { model: 'other:v1' }, 'model-not-approved'],
    ['/api/chat', { model: 'scripted' }, 'model-not-approved'],
    ['/api/chat', { model: 'old:v1' }, 'authorization-expired'],
    ['/api/chat', { model: 'ended:v1' }, 'authorization-revoked'],
    ['/api/chat', { messages: image }, 'evidence-not-approved'],
    ['/api/generate', { prompt: 'hi', images: ['aGk='] }, 'evidence-not-approved'],
    ['/v1/chat/completions', { messages: imageUrl('data:image/png;base64,aGk=') }, 'evidence-not-approved'],
    ['/api/chat', { options: { num_gpu: -1 } }, 'control-substituted'],
    ['/api/embed', { input: 'hi', options: { num_thread: 2 } }, 'control-substituted'],
    ['/api/chat', { options: { num_ctx: 8193 } }, 'budget-exceeded'],
    ['/api/chat', { options: { num_predict: 257 } }, 'budget-exceeded'],
    ['/api/chat', { options: { num_predict: 0 } }, 'budget-exceeded'],
    ['/api/chat', { options: { num_predict: -1 } }, 'budget-exceeded'],
    ['/api/chat', { options: { num_thread: true } }, 'request-invalid', 400],
    ['/api/chat', { options: { num_thread: 1.5 } }, 'request-invalid', 400],
    ['/api/chat', { messages: [] }, 'request-invalid', 400],
    ['/api/generate', { prompt: '' }, 'request-invalid', 400],
    ['/v1/chat/completions', { n: 2 }, 'request-invalid', 400],
    ['/v1/chat/completions', { messages: imageUrl(`${daemon.url}/a.png`) }, 'request-invalid', 400],
    ['/v1/embeddings', { input: [1, 2] }, 'request-invalid', 400],
    ['/api/chat', { padding: 'x'.repeat(MAX_BODY_BYTES) }, 'budget-exceeded', 413],
    ['/api/chat', { messages: Array(MAX_VALUES).fill(0) }, 'budget-exceeded', 413],
  ]) {
    const response = await post(path, { model, messages, ...request });
    const { outcome, refusal } = await receipt(response);
    assert.deepEqual(
      [response.status, outcome, refusal.code],
      [status, 'refused', code],
      JSON.stringify(request).slice(0, 99),
    );
  }
  assert.deepEqual(daemon.received, []);
});

test("another writer's revocation stops the very next call, and the daemon hears nothing more", async (t) => {
  const approved = authorizationFor();
  const { post, daemon, location, receipt } = await scriptedGateway(t, { approved: [approved] });
  assert.equal((await receipt(await post('/api/chat', { model, messages }))).outcome, 'completed');
  const heard = daemon.received.length;
  const other = await openForRecording({ location });
  await other.revoke(canonicalSha256(approved), { reason: 'withdrawn' }).finally(() => other.close());
  assert.equal((await receipt(await post('/api/chat', { model, messages }))).refusal.code, 'authorization-revoked');
  assert.equal(daemon.received.length, heard);
});

test('every other route is refused and recorded', async (t) => {
  const { url, ollama, daemon, receipt } = await scriptedGateway(t);
  for (const [method, path] of [
    ...['pull', 'push', 'create', 'copy', 'blobs/sha256:00', 'embeddings'].map((name) => ['POST', `/api/${name}`]),
    ['DELETE', '/api/delete'],
    ['GET', '/api/chat'],
    ['POST', '/v1/messages'],
  ]) {
    const { refusal } = await receipt(await fetch(`${url}${path}?key=secret`, { method }));
    assert.equal(refusal.code, 'route-not-allowed');
    assert.ok(refusal.message.startsWith(`${method} ${path} is not allowed`), refusal.message);
  }
  await assert.rejects(ollama.pull({ model }), { status_code: 403 });
  assert.equal((await fetch(url, { method: 'HEAD' })).status, 200);
  assert.deepEqual(daemon.received, []);
});

test('a smaller budget, sampling, think and approved images go through', async (t) => {
  const { ollama, daemon, sent } = await scriptedGateway(t, {
    script: { capabilities: ['completion', 'vision'] },
    approved: [authorizationFor({ disclosure: { images: true } })],
  });
  const options = { num_predict: 5, num_ctx: 512, temperature: 0.5, stop: ['END'] };
  await ollama.chat({ model, messages: image, think: 'low', options });
  assert.deepEqual(sent(), {
    ...fixed,
    messages: image,
    stream: false,
    think: 'low',
    options: { ...governed, ...options },
  });

  Object.assign(daemon, { capabilities: ['completion'], version: '0.25.0' });
  await assert.rejects(ollama.chat({ model, messages: image }), { message: /^model-lacks-vision/ });
  assert.equal(daemon.inferences().length, 1);
});

test('an OpenAI call is translated before it is hashed', async (t) => {
  const { openai, daemon, receipt, sent } = await scriptedGateway(t, {
    script: { capabilities: ['completion', 'vision'] },
    approved: [authorizationFor({ disclosure: { images: true } })],
  });
  const tools = [{ type: 'function', function: { name: 'weather' } }];
  await openai.chat.completions.create({
    model,
    messages: [
      { role: 'developer', content: 'Be brief.' },
      {
        role: 'user',
        content: [
          { type: 'text', text: 'a' },
          ...imageUrl('data:image/png;base64,aGk=')[0].content,
          { type: 'text', text: 'b' },
        ],
      },
      {
        role: 'assistant',
        content: null,
        tool_calls: [{ id: 'c1', type: 'function', function: { name: 'weather', arguments: '{"a":null}' } }],
      },
      { role: 'tool', tool_call_id: 'c1', content: 'rain' },
    ],
    ...{ tools, tool_choice: 'required', response_format: { type: 'json_object' }, reasoning_effort: 'none' },
    ...{ max_completion_tokens: 9, stop: 'END', temperature: 0, seed: 7, user: 'support' },
  });
  assert.deepEqual(sent(), {
    ...fixed,
    messages: [
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: 'a\nb', images: ['aGk='] },
      {
        role: 'assistant',
        content: '',
        tool_calls: [{ id: 'c1', function: { name: 'weather', arguments: { a: null } } }],
      },
      { role: 'tool', content: 'rain', tool_name: 'weather', tool_call_id: 'c1' },
    ],
    ...{ tools, format: 'json', think: false, stream: false },
    options: { ...governed, num_predict: 9, stop: ['END'], temperature: 0, seed: 7 },
  });
  const [{ path, body }] = daemon.inferences();
  const { requests, gateway } = await receipt();
  assert.deepEqual([path, requests[0].sha256], ['/api/chat', sha256(body)]);
  assert.deepEqual([gateway.route, gateway.dropped], ['/v1/chat/completions', ['tool_choice', 'user']]);
});

test('key order and numbers inside format, tools and arguments stay as written', async (t) => {
  const { post, daemon } = await scriptedGateway(t);
  const written = '{"z":9223372036854775807,"2":[{"b":1.50,"1":null}],"1":"é"}';
  const spaced = written.replaceAll(',', ' ,\n ');
  const history = (args) =>
    `"messages":[{"role":"assistant","tool_calls":[{"function":{"name":"f","arguments":${args}}}]}]`;
  for (const [path, members] of [
    ['/api/chat', `"format":${spaced},${history(spaced)}`],
    [
      '/v1/chat/completions',
      `"response_format":{"type":"json_schema","json_schema":{"schema":${spaced}}},${history(JSON.stringify(spaced))}`,
    ],
  ]) {
    await post(path, `{"model":"${model}","tools":[${spaced}],${members}}`);
    const body = daemon.inferences().pop().body.toString();
    for (const part of [`"format":${written}`, `"tools":[${written}]`, `"arguments":${written}`])
      assert.ok(body.includes(part), body);
  }
  assert.equal(daemon.inferences().length, 2);
});

test('any JSON value is kept as written, less its white space', () => {
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 5, stringUnit: 'binary' }), (value) => {
      const document = new JsonDocument(JSON.stringify({ format: [value] }, null, 2), 'The request');
      assert.equal(document.asWritten('format').text, JSON.stringify([value]));
    }),
    { seed: 1 },
  );
});

test('under retain: hashes no prompt, answer or daemon error is stored; under content the exact bytes are', async (t) => {
  const kept = scriptedModel('kept:v1');
  const { post, daemon, ledger, location, receipt } = await scriptedGateway(t, {
    script: { answer: 'secret answer', models: [scriptedModel(), kept] },
    approved: [
      authorizationFor(),
      authorizationFor({ model: { tag: kept.name, digest: kept.digest }, disclosure: { retain: 'content' } }),
    ],
  });
  const request = { model, prompt: 'secret prompt' };
  await (await post('/api/generate', request)).text();
  await post('/api/generate', { ...request, model: 'secret words' });
  await post('/api/generate', '{"secret":1,"secret":2}');
  daemon.hooks['/api/generate'] = (call) => call.json({ error: 'secret fault' }, 500);
  assert.match(await (await post('/api/generate', request)).text(), /secret fault/);
  assert.match(readFileSync(`${location}-wal`, 'latin1'), /^(?!.*secret).*transport-failed/s);

  const { run, requests } = await receipt(await post('/api/chat', { model: kept.name, messages }));
  const stored = await (await ledger.view()).content(run, requests[0].sha256);
  assert.deepEqual(Buffer.from(stored), daemon.inferences().at(-1).body);
});

test('the lists leave out what is unapproved, revoked or at another digest', async (t) => {
  const [good, swapped, ended, other] = ['scripted:v1', 'swapped:v1', 'ended:v1', 'other:v1'].map((tag) =>
    scriptedModel(tag),
  );
  const models = [good, swapped, ended, other];
  const revoked = authorizationFor({ model: { tag: ended.name, digest: ended.digest } });
  const { ollama, ledger, daemon } = await scriptedGateway(t, {
    script: { models, resident: models.map((entry) => ({ ...entry, size_vram: 0 })) },
    approved: [authorizationFor(), authorizationFor({ model: { tag: swapped.name } }), revoked],
  });
  await ledger.revoke(canonicalSha256(revoked), { reason: 'withdrawn' });
  assert.deepEqual((await ollama.list()).models, [good]);
  assert.deepEqual((await ollama.ps()).models, [{ ...good, size_vram: 0 }]);
  for (const { name } of [swapped, ended, other])
    await assert.rejects(ollama.show({ model: name }), { status_code: 403 });
  assert.ok(daemon.received.every(({ path }) => path !== '/api/show'));
});

test('too many values are refused before any is parsed, also when they hide in the arguments of tool calls', async (t) => {
  const { post, daemon } = await scriptedGateway(t);
  const call = { function: { name: 'f', arguments: JSON.stringify({ a: Array(MAX_VALUES / 4).fill(0) }) } };
  for (const [path, body] of [
    // A parser would stop at the first word.
    ['/api/chat', `[nonsense${',{}'.repeat(10_000_000)}]`],
    ['/v1/chat/completions', { model, messages: [{ role: 'assistant', tool_calls: Array(4).fill(call) }] }],
  ]) {
    const response = await post(path, body);
    assert.equal(response.status, 413);
    assert.match(await response.text(), /budget-exceeded: .* JSON values/);
  }
  assert.deepEqual(daemon.received, []);
});

test('the limit counts exactly the values, whatever the strings and the spacing hold', () => {
  const count = (value) => (value instanceof Object ? Object.values(value).reduce((n, v) => n + count(v), 1) : 1);
  const awkward = fc.string({ unit: fc.constantFrom(...'"\\,[]{} a') });
  const filled = new JsonDocument(`[${Array(MAX_VALUES - 1).fill(0)}]`, 'It');
  assert.throws(() => new JsonDocument('0', 'It', filled), { status: 413 });
  fc.assert(
    fc.property(fc.json({ maxDepth: 3, stringUnit: awkward }), fc.nat(2), (json, indent) => {
      const value = JSON.parse(json);
      assert.equal(countValues(JSON.stringify(value, null, indent), MAX_VALUES), count(value));
    }),
    { seed: 1, numRuns: 500 },
  );
  assert.equal(countValues('[[ ], {\r\n}]', MAX_VALUES), 3);
});
