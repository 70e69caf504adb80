import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { Daemon } from '../../src/ollama/daemon.ts';
import { SCRIPTED_TAG, scriptedModel, startScriptedDaemon } from '../../src/ollama/scripted-daemon.ts';
import { MAX_REPLY_BYTES } from '../../src/ollama/transport.ts';
import { workspace } from '../support/cli.ts';

const { signal } = new AbortController();
const body = Buffer.from('{ "model": "scripted:v1:local" }');

async function connect(t, script = {}) {
  const scripted = await startScriptedDaemon(script);
  const daemon = new Daemon(new URL(scripted.url));
  t.after(() => Promise.all([daemon.close(), scripted.close()]));
  return { scripted, daemon };
}

test('identify wants exactly one local entry, in any letter case', async (t) => {
  const { scripted, daemon } = await connect(t);
  const entry = scriptedModel('Say:v1');
  const among = (...models) => {
    scripted.models = models;
    return daemon.identify('say:v1', signal);
  };
  assert.deepEqual(await among({ ...entry, later: 1 }, scriptedModel('copy:v1', entry.digest)), {
    status: 'found',
    tag: 'Say:v1',
    digest: entry.digest,
    modifiedAt: entry.modified_at,
  });
  assert.deepEqual(await among(scriptedModel('say:v2')), { status: 'missing' });
  assert.deepEqual(await among(entry, scriptedModel('SAY:v1', entry.digest)), { status: 'ambiguous' });
  assert.deepEqual(await among({ ...entry, remote_host: 'https://host.example' }), { status: 'not-local' });
  assert.deepEqual(await among({ ...entry, remote_model: 'say' }), { status: 'not-local' });
});

test('a cloud name is not local, and the daemon is not asked', async (t) => {
  const { scripted, daemon } = await connect(t);
  for (const tag of ['big:cloud', 'big:120b-cloud', 'big:CLOUD'])
    assert.deepEqual(await daemon.identify(tag, signal), { status: 'not-local' });
  assert.deepEqual(scripted.received, []);
});

test('one bad entry makes the inventory unavailable, in words that are our own', async (t) => {
  const { scripted, daemon } = await connect(t);
  const good = scriptedModel();
  const other = scriptedModel('secret:v1');
  await daemon.identify(SCRIPTED_TAG, signal);
  for (const answer of [
    { models: [good, { ...other, digest: other.digest.slice(0, 12) }] },
    { models: [good, { ...other, digest: other.digest.toUpperCase() }] },
    { models: [good, { ...other, name: 'secret\u001b[2J' }] },
    { models: [good, { ...other, name: 'secret\ud800' }] },
    { models: [good, { ...other, name: 'secret'.repeat(70) }] },
    { models: [good, { ...other, model: SCRIPTED_TAG }] },
    { models: [good, { ...other, modified_at: undefined }] },
    { models: [good, null] },
    {},
    `{"secret":1,"secret":2,"models":[${JSON.stringify(good)}]}`,
    'secret',
    '',
  ]) {
    scripted.hooks['/api/tags'] = (call) => call.json(answer);
    await assert.rejects(daemon.identify(SCRIPTED_TAG, signal), { reason: 'malformed', message: /^(?!.*secret)/ });
  }
  scripted.hooks['/api/tags'] = (call) => call.json({ error: 'secret' }, 500);
  await assert.rejects(daemon.models(signal), { reason: 'status', message: /^(?!.*secret).*500/ });
});

test('questions of one moment share a request behind the first, but none joins a request that has left', async (t) => {
  const { scripted, daemon } = await connect(t);
  const arrival = () =>
    new Promise((resolve) => {
      scripted.hooks['/api/version'] = resolve;
    });
  const lone = daemon.version(signal);
  const first = await arrival();

  const [impatient, last] = [new AbortController(), new AbortController()];
  const early = [daemon.version(signal), daemon.version(signal)];
  const givenUp = assert.rejects(daemon.version(impatient.signal), { reason: 'aborted' });
  const second = await arrival();
  impatient.abort();
  await givenUp;
  const late = daemon.version(signal);
  (await arrival()).json({ version: 'late' });
  second.json({ version: 'early' });
  assert.deepEqual(await Promise.all([...early, late]), ['early', 'early', 'late']);
  assert.equal(scripted.received.length, 3);

  const abandon = async (asker) => {
    const abandoned = assert.rejects(daemon.version(asker.signal), { reason: 'aborted' });
    const closed = once((await arrival()).response, 'close');
    asker.abort();
    await Promise.all([abandoned, closed]);
  };
  await abandon(last);
  first.json({ version: 'lone' });
  assert.equal(await lone, 'lone');
  await abandon(new AbortController());
});

test('send delivers the exact bytes and follows no redirect', async (t) => {
  const { scripted, daemon } = await connect(t, {
    hooks: { '/api/chat': ({ response }) => response.writeHead(307, { location: '/api/generate' }).end('moved') },
  });
  const exchange = await daemon.send('/api/chat', body, { signal, onChunk: () => assert.fail('not a 200') });
  assert.deepEqual(exchange, { result: 'answered', status: 307, body: Buffer.from('moved') });
  assert.deepEqual(scripted.received, [{ method: 'POST', path: '/api/chat', body }]);
});

test('a proxy setting does not capture the call', async (t) => {
  const { scripted } = await connect(t);
  const { scripted: proxy } = await connect(t);
  const env = { HTTP_PROXY: proxy.url, http_proxy: proxy.url, NO_PROXY: '', no_proxy: '', NODE_USE_ENV_PROXY: '1' };
  assert.equal((await workspace().run(['models', '--endpoint', scripted.url], { env })).code, 0);
  assert.deepEqual([scripted.received.length, proxy.received.length], [1, 0]);
});

test('sent is false only when no byte can have left', async (t) => {
  const { scripted, daemon } = await connect(t, { hooks: { '/api/chat': ({ response }) => response.destroy() } });
  const outcome = async (options = { signal }) => {
    const { result, sent } = await daemon.send('/api/chat', body, options);
    return [result, sent];
  };
  assert.deepEqual(await outcome({ signal: AbortSignal.abort() }), ['aborted', false]);
  assert.deepEqual(await outcome(), ['connection-failed', true]);

  scripted.hooks['/api/chat'] = ({ response }) => response.write('{"half', () => response.destroy());
  assert.deepEqual(await outcome(), ['connection-failed', true]);

  const deadline = new AbortController();
  scripted.hooks['/api/chat'] = () => deadline.abort();
  assert.deepEqual(await outcome(deadline), ['aborted', true]);

  await scripted.close();
  assert.deepEqual(await outcome(), ['connection-failed', false]);
  assert.equal(scripted.inferences().length, 3);
  await assert.rejects(daemon.version(signal), { reason: 'connection-failed', message: /Is Ollama running/ });
});

test('a dropped pooled connection repeats a question, but never an inference', async (t) => {
  const { scripted, daemon } = await connect(t);
  const dropOnce = (call) => {
    scripted.hooks[call.path] = undefined;
    call.response.destroy();
  };
  await daemon.version(signal);
  scripted.hooks = { '/api/version': dropOnce, '/api/chat': dropOnce };
  assert.equal(await daemon.version(signal), '0.24.0');
  assert.equal((await daemon.send('/api/chat', body, { signal })).result, 'connection-failed');
  assert.equal(scripted.inferences().length, 1);
});

test('an idle connection keeps nothing of its last call in memory', async (t) => {
  setFlagsFromString('--expose-gc');
  const { daemon } = await connect(t);
  const reader = new WeakRef(() => {});
  await daemon.send('/api/chat', body, { signal, onChunk: reader.deref() });
  await sleep(10);
  runInNewContext('gc')();
  assert.equal(reader.deref(), undefined);
});

test('a reply past the cap is cut off', async (t) => {
  const { daemon } = await connect(t, {
    hooks: { '/api/chat': ({ response }) => response.end(Buffer.alloc(MAX_REPLY_BYTES + 1)) },
  });
  assert.equal((await daemon.send('/api/chat', body, { signal })).result, 'oversized');
});

test('a part is passed on before the next is written, and all are also returned whole', async (t) => {
  const [parts, chunks] = [['one ', 'two ', 'three'], []];
  let open;
  const next = () => (chunks.length < parts.length ? open.write(parts[chunks.length]) : open.end());
  const { scripted, daemon } = await connect(t);
  scripted.hooks['/api/chat'] = ({ response }) => {
    open = response;
    next();
  };
  const onChunk = (chunk) => {
    chunks.push(String(chunk));
    next();
  };
  const exchange = await daemon.send('/api/chat', body, { signal, onChunk });
  assert.deepEqual([chunks, String(exchange.body)], [parts, 'one two three']);
});

test('a reader that stalls holds the daemon back, and an abort still ends the call', async (t) => {
  const stop = new AbortController();
  let written = 0;
  const { daemon } = await connect(t, {
    hooks: {
      async '/api/chat'({ response }) {
        for (; written < 60; written++) {
          response.write(Buffer.alloc(1 << 20));
          if (await Promise.race([once(response, 'drain').then(() => false), sleep(300, true)])) break;
        }
        stop.abort();
      },
    },
  });
  const exchange = await daemon.send('/api/chat', body, { signal: stop.signal, onChunk: () => new Promise(() => {}) });
  assert.equal(exchange.result, 'aborted');
  assert.ok(written < 40, `${written} MiB left the daemon`);
});

test('models lists full digests, leaves out remote entries, and fails with exit 2', async (t) => {
  const local = scriptedModel('b:v1');
  const { scripted } = await connect(t, { models: [local, scriptedModel('a:cloud')] });
  const { run } = workspace();
  assert.deepEqual((await run(['models', '--endpoint', scripted.url, '--json'])).json(), [
    { tag: 'b:v1', digest: local.digest, bytes: 1024, modifiedAt: local.modified_at },
  ]);
  assert.match((await run(['models', '--endpoint', scripted.url])).stdout, new RegExp(`b:v1 +${local.digest}`));
  const misspelt = await run(['models', '--endpoint', scripted.url.replace('127.0.0.1', 'localhost')]);
  assert.deepEqual([misspelt.code, misspelt.stderr.includes(scripted.url)], [2, true]);
  await scripted.close();
  assert.equal((await run(['models', '--endpoint', scripted.url])).code, 2);
});
