import assert from 'node:assert/strict';
import { test } from 'node:test';
import { verifyLedger } from '../../src/audit/verify/verify-ledger.ts';
import { serveLoopback } from '../../src/loopback-server.ts';
import { SCRIPTED_DIGEST, SCRIPTED_TAG, scriptedModel } from '../../src/ollama/scripted-daemon.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { authorizationFor } from '../support/runs.ts';
import { answer, bigFiles, finding, PNG, scene } from './support.ts';

const OTHER = sha256('other');
const model = (fields = {}) => ({ ...scriptedModel(), ...fields });
const on = (path, hook) => ({ script: { hooks: { [path]: hook } } });
const says = (content, final = {}) => on('/api/chat', (call) => call.say(content, final));

async function refused(s, code, options = {}) {
  const { receipt, report } = await s.review(options);
  assert.deepEqual([receipt.outcome, receipt.refusal?.code, receipt.assessment], ['refused', code, null]);
  assert.equal(report.complete, false);
  assert.deepEqual((await verifyLedger(await s.open())).problems, []);
  return receipt;
}

test('the recorded hash is that of the bytes received, which hold the governed options', async (t) => {
  const s = await scene(t, {
    files: bigFiles(3),
    auth: { execution: { threads: 3 }, instructions: 'Mind the locks.' },
  });
  const { receipt } = await s.review();
  assert.equal(receipt.outcome, 'passed');
  assert.deepEqual(
    receipt.requests,
    s.daemon.inferences().map(({ body }) => ({ sha256: sha256(body), attempts: 1, serverCompletion: 'confirmed' })),
  );
  const { messages, format, ...rest } = JSON.parse(s.daemon.inferences()[0].body.toString());
  assert.deepEqual(rest, {
    model: `${SCRIPTED_TAG}:local`,
    options: { num_ctx: 8192, num_gpu: 0, num_predict: 256, num_thread: 3, seed: 1, temperature: 0 },
    shift: false,
    stream: false,
    think: false,
    truncate: false,
  });
  assert.match(messages[0].content, /Mind the locks\.$/);
  assert.deepEqual(Object.keys(format.properties), ['findings', 'summary', 'verdict']);
  assert.doesNotMatch(JSON.stringify(format), /maxLength|pattern/);
  const routes = new Set(s.daemon.received.map(({ method, path }) => `${method} ${path}`));
  assert.deepEqual([...routes].sort(), [
    'GET /api/ps',
    'GET /api/tags',
    'GET /api/version',
    'POST /api/chat',
    'POST /api/show',
  ]);
  const { policy: _, ...execution } = receipt.execution;
  assert.deepEqual(execution, {
    requested: { num_gpu: 0, num_thread: 3 },
    residency: 'cpu',
    enforcement: 'not-attested',
    exclusivity: 'not-attested',
  });
});

const policy = (execution) => ({ authorization: authorizationFor({ execution }) });
const beforeAnyConnection = {
  'no threads': ['execution-policy-invalid', policy({ threads: undefined })],
  'Boolean threads': ['execution-policy-invalid', policy({ threads: true })],
  'fractional threads': ['execution-policy-invalid', policy({ threads: 2.9 })],
  'zero threads': ['execution-policy-invalid', policy({ threads: 0 })],
  'threads as text': ['execution-policy-invalid', policy({ threads: '4' })],
  'an unknown control': ['execution-policy-invalid', policy({ num_gpu: 1 })],
  'another mode': ['execution-policy-invalid', policy({ mode: 'gpu' })],
  "another model's policy": ['execution-policy-invalid', policy({ modelDigest: OTHER })],
  'a bare name': ['authorization-invalid', { authorization: authorizationFor({ model: { tag: 'scripted' } }) }],
  'a short digest': [
    'authorization-invalid',
    { authorization: authorizationFor({ model: { digest: OTHER.slice(0, 12) } }) },
  ],
  'an approval for tasks alone': [
    'authorization-invalid',
    {
      authorization: {
        schema: 'vouchlog/authorization@1',
        approvedBy: 'qa',
        expiresAt: '2099-01-01T00:00:00Z',
        task: { names: ['settings'], maxSteps: 8 },
      },
    },
  ],
  'an expired approval': [
    'authorization-expired',
    { authorization: authorizationFor({ expiresAt: '2020-01-01T00:00:00Z' }) },
  ],
  'a cloud name': ['model-not-local', { authorization: authorizationFor({ model: { tag: 'big:120b-cloud' } }) }],
  'an unapproved file': ['evidence-not-approved', { paths: ['src', 'auth.json'] }],
  'no approved file': ['evidence-empty', { authorization: authorizationFor({ disclosure: { include: ['lib/**'] } }) }],
  'no room in the context': [
    'budget-exceeded',
    { authorization: authorizationFor({ budget: { contextTokens: 512 } }) },
  ],
};
for (const [name, [code, options]] of Object.entries(beforeAnyConnection)) {
  test(`${name}: ${code}, and the daemon is not contacted`, async (t) => {
    const s = await scene(t);
    await refused(s, code, options);
    assert.deepEqual(s.daemon.received, []);
  });
}

test('a name for loopback is refused with the right spelling, though our daemon listens there', async (t) => {
  const s = await scene(t);
  const { refusal } = await refused(s, 'endpoint-not-loopback', {
    endpoint: s.daemon.url.replace('127.0.0.1', 'localhost'),
  });
  assert.ok(refusal.message.includes(s.daemon.url));
  assert.deepEqual(s.daemon.received, []);
});

test('a plan beyond maxRequests is refused with the number that it needs', async (t) => {
  const s = await scene(t, { files: bigFiles(5), auth: { lifecycle: { maxRequests: 4 } } });
  assert.match((await refused(s, 'budget-exceeded')).refusal.message, /needs 5 requests/);
  assert.deepEqual(s.daemon.received, []);
});

const entry = JSON.stringify(model()).slice(1, -1);
const beforeAnyInference = {
  'no such tag': ['identity-missing', { script: { models: [model({ name: 'scripted:v2' })] } }],
  'another digest': ['identity-mismatch', { script: { models: [model({ digest: OTHER })] } }],
  'a digest that differs in its last digit': [
    'identity-mismatch',
    { script: { models: [model({ digest: SCRIPTED_DIGEST.replace(/.$/, (last) => (last === '0' ? '1' : '0')) })] } },
  ],
  'two tags that differ in case': [
    'identity-ambiguous',
    { script: { models: [model(), model({ name: 'SCRIPTED:v1' })] } },
  ],
  'a short digest in the inventory': [
    'identity-unavailable',
    { script: { models: [model({ digest: SCRIPTED_DIGEST.slice(0, 12) })] } },
  ],
  'a malformed entry beside ours': ['identity-unavailable', { script: { models: [model(), { name: 7 }] } }],
  'duplicate keys in the inventory': [
    'identity-unavailable',
    on('/api/tags', (call) => call.json(`{"models":[{"digest":"${OTHER}",${entry}}]}`)),
  ],
  'an inventory that is not JSON': ['identity-unavailable', on('/api/tags', (call) => call.json('<html>'))],
  'an inventory that fails': ['identity-unavailable', on('/api/tags', (call) => call.json({ error: 'no' }, 500))],
  'an inventory that hangs up': ['identity-unavailable', on('/api/tags', (call) => call.response.destroy())],
  'a remote entry': ['model-not-local', { script: { models: [model({ remote_host: 'https://example.invalid' })] } }],
  'a daemon too old for truncate and :local': ['daemon-unsupported', { script: { version: '0.17.9' } }],
  'a context longer than the trained one': ['budget-exceeded', { script: { contextLength: 4096 } }],
  "another client's runner on the GPU": [
    'model-in-use',
    { script: { resident: [{ name: 'copy:v1', digest: SCRIPTED_DIGEST, size: 100, size_vram: 90 }] } },
  ],
  'an image for a model without vision': [
    'model-lacks-vision',
    { files: { 'src/a.png': PNG }, auth: { disclosure: { images: true } } },
  ],
};
for (const [name, [code, setting]] of Object.entries(beforeAnyInference)) {
  test(`${name}: ${code}, with zero inference`, async (t) => {
    const s = await scene(t, setting);
    const { requests, model } = await refused(s, code);
    assert.deepEqual(s.daemon.inferences(), []);
    assert.deepEqual([requests[0].serverCompletion, model.after], ['not-sent', null]);
    if (code === 'model-not-local') assert.ok(s.daemon.received.every(({ path }) => path !== '/api/show'));
  });
}

const blocking = finding('src/a.ts');
const afterOneAttempt = {
  'an overflow': ['budget-exceeded', on('/api/chat', (call) => call.json({ error: 'too long' }, 400))],
  'a plain-text 500': ['transport-failed', on('/api/chat', (call) => call.json('runner crashed', 500))],
  'an error under 200': ['reply-invalid', on('/api/chat', (call) => call.json({ error: 'runner crashed' }))],
  'done: false': ['reply-invalid', says(answer('pass'), { done: false })],
  'valid JSON that ran out of tokens': ['reply-invalid', says(answer('pass'), { done_reason: 'length' })],
  'a reply that only loaded the model': ['reply-invalid', says(answer('pass'), { done_reason: 'load' })],
  'a reply from another model': ['reply-invalid', says(answer('pass'), { model: 'other:v1' })],
  'thinking in place of JSON': ['reply-invalid', says(`<think>Hm.</think>${answer('pass')}`)],
  'no content': ['reply-invalid', says('')],
  'two verdicts': ['reply-invalid', says('{"findings":[],"summary":"","verdict":"fail","verdict":"pass"}')],
  'an unknown verdict': ['reply-invalid', says(answer('PASS'))],
  'an unknown field': ['reply-invalid', says(answer('pass').replace('{', '{"errors":["x"],'))],
  'a pass with a blocking finding': ['reply-invalid', says(answer('pass', [blocking]))],
  'a fail without one': ['reply-invalid', says(answer('fail', [finding('src/a.ts', 'warning')]))],
  "a finding about another request's file": [
    'reply-invalid',
    { files: bigFiles(2), ...says(answer('fail', [finding('src/f01.ts')])) },
  ],
};
for (const [name, [code, setting]] of Object.entries(afterOneAttempt)) {
  test(`${name}: ${code}, with no retry`, async (t) => {
    const s = await scene(t, setting);
    await refused(s, code, { onAnswer: () => assert.fail('The reply must not count.') });
    assert.equal(s.daemon.inferences().length, 1);
  });
}

const duringTheRequest = {
  'a repointed tag': ['identity-changed', [model({ digest: OTHER })]],
  'a tag swapped and swapped back': ['identity-changed', [model({ modified_at: '2026-01-01T00:00:01Z' })]],
  'a removed tag': ['identity-changed', []],
  'a second tag in another case': ['identity-changed', [model(), model({ name: 'Scripted:v1' })]],
  'an inventory that breaks': ['identity-unavailable', null],
};
for (const [name, [code, models]] of Object.entries(duringTheRequest)) {
  test(`${name} voids a valid reply: ${code}`, async (t) => {
    const s = await scene(t, { files: bigFiles(2) });
    s.daemon.hooks['/api/chat'] = (call) => {
      call.proceed();
      if (models) s.daemon.models = models;
      else s.daemon.hooks['/api/tags'] = (tags) => tags.json('{');
    };
    const receipt = await refused(s, code, { onAnswer: () => assert.fail('The reply must not count.') });
    assert.equal(s.daemon.inferences().length, 1);
    assert.equal(receipt.final, code === 'identity-changed');
  });
}

test('a retry sends the same bytes, each time after a fresh preflight', async (t) => {
  const faults = [(call) => call.json({ error: 'busy' }, 503), (call) => call.response.destroy()];
  const s = await scene(
    t,
    on('/api/chat', (call) => (faults.shift() ?? call.proceed)(call)),
  );
  const { receipt } = await s.review();
  assert.deepEqual([receipt.outcome, receipt.requests[0].attempts], ['passed', 3]);
  assert.deepEqual(
    s.daemon.inferences().map(({ body }) => sha256(body)),
    Array(3).fill(receipt.requests[0].sha256),
  );
  const order = s.daemon.received.map(({ path }) => path.slice(5)).filter((name) => name === 'tags' || name === 'chat');
  assert.equal(order.join(' '), 'tags chat tags chat tags chat tags');
});

test('retries end at maxRetries, at maxRequests, and at a swap', async (t) => {
  const busy = () => on('/api/chat', (call) => call.json({ error: 'busy' }, 429));
  const few = await scene(t, { ...busy(), auth: { lifecycle: { maxRetries: 1 } } });
  await refused(few, 'transport-failed');
  const capped = await scene(t, { ...busy(), auth: { lifecycle: { maxRequests: 2 } } });
  await refused(capped, 'budget-exceeded');
  const swapped = await scene(t);
  swapped.daemon.hooks['/api/chat'] = (call) => {
    swapped.daemon.models = [model({ digest: OTHER })];
    call.json({ error: 'busy' }, 503);
  };
  await refused(swapped, 'identity-changed');
  assert.deepEqual(
    [few, capped, swapped].map(({ daemon }) => daemon.inferences().length),
    [2, 2, 1],
  );
});

test('a deadline is not retried, and leaves completion unconfirmed', async (t) => {
  const s = await scene(t, { ...on('/api/chat', () => {}), auth: { lifecycle: { requestSeconds: 1.5 } } });
  const { requests } = await refused(s, 'deadline-exceeded');
  assert.deepEqual([requests[0].serverCompletion, s.daemon.inferences().length], ['unconfirmed', 1]);
});

test('neither a redirect nor a proxy setting takes the prompt elsewhere', async (t) => {
  let reached = 0;
  const elsewhere = await serveLoopback('127.0.0.1:0', (_, response) => response.end(String(++reached)));
  t.after(elsewhere.close);
  const s = await scene(
    t,
    on('/api/chat', ({ response }) => response.writeHead(307, { location: elsewhere.url }).end()),
  );
  const env = {
    HTTP_PROXY: elsewhere.url,
    http_proxy: elsewhere.url,
    NO_PROXY: '',
    no_proxy: '',
    NODE_USE_ENV_PROXY: '1',
  };
  const result = await s.run(['review', ...s.flags, '--json', 'src'], { env });
  assert.deepEqual([result.code, result.json().refusal.code], [3, 'transport-failed']);
  assert.deepEqual([reached, s.daemon.inferences().length], [0, 1]);
});

test('copies of the model, unknown fields and any residency are no fault', async (t) => {
  for (const [models, residency] of [
    [[], 'not-observed'],
    [[{ name: 'copy:v1', digest: SCRIPTED_DIGEST, size: 100, size_vram: 10 }], 'gpu'],
  ]) {
    const s = await scene(t, says(answer('pass'), { added_later: true }));
    s.daemon.models = [model({ added_later: true }), model({ name: 'copy:v1' })];
    s.daemon.hooks['/api/ps'] = (call) => call.json({ models });
    const { receipt } = await s.review();
    assert.deepEqual([receipt.outcome, receipt.execution.residency], ['passed', residency]);
  }
});

test('any fail fails, all passes pass, and anything else is inconclusive', async (t) => {
  const [pass, unsure, fail] = [answer('pass'), answer('inconclusive'), answer('fail', [finding('src/f00.ts')])];
  for (const [answers, outcome] of [
    [[fail, pass], 'failed'],
    [[fail, unsure], 'failed'],
    [[unsure, pass], 'inconclusive'],
    [[pass, pass], 'passed'],
  ]) {
    const s = await scene(t, { files: bigFiles(2), ...on('/api/chat', (call) => call.say(answers.shift())) });
    assert.equal((await s.review()).receipt.outcome, outcome);
  }
});

test('an image reaches a model with vision only if the approval allows images', async (t) => {
  const files = { 'src/a.ts': 'a', 'src/b.png': PNG };
  for (const images of [true, false]) {
    const s = await scene(t, {
      files,
      auth: { disclosure: { images } },
      script: { capabilities: ['completion', 'vision'] },
    });
    const { receipt } = await s.review();
    const { messages } = JSON.parse(s.daemon.inferences()[0].body.toString());
    assert.deepEqual(
      [messages[1].images, receipt.evidence.omitted],
      images ? [[PNG.toString('base64')], {}] : [undefined, { image: 1 }],
    );
  }
});
