import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { Daemon } from '../../src/ollama/daemon.ts';
import { readReply } from '../../src/ollama/reply.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { needs } from '../support/needs.ts';
import { startOllama } from '../support/ollama.ts';

const { signal } = new AbortController();

describe('what the product relies on in real Ollama', needs('ollama'), () => {
  let ollama;
  let daemon;
  let digest;
  const manifest = (name) => join(ollama.modelsDir, 'manifests', 'registry.ollama.ai', 'library', name, 'v1');
  const send = (route, request, options = { signal }) => {
    const fixed = { num_gpu: 0, num_thread: 1, num_ctx: 256, ...request.options };
    const body = { model: 'say:v1:local', truncate: false, shift: false, ...request, options: fixed };
    return daemon.send(route, Buffer.from(JSON.stringify(body)), options);
  };
  const messages = [{ role: 'user', content: 'hi' }];

  before(async () => {
    ollama = await startOllama();
    daemon = new Daemon(new URL(ollama.url));
    digest = await ollama.create('say:v1', { say: ['Hello', ' there'] });
    await ollama.create('babble:v1', { babble: true });
  });
  after(() => Promise.all([daemon.close(), ollama.stop()]));

  test("the digest is the manifest's SHA-256, and a copy shares it without ambiguity", async () => {
    assert.equal(digest, sha256(readFileSync(manifest('say'))));
    assert.equal(await ollama.repoint('copy:v1', 'say:v1'), digest);
    const { status, tag } = await daemon.identify('SAY:V1', signal);
    assert.deepEqual([status, tag], ['found', 'say:v1']);
    assert.match(await daemon.version(signal), /^\d+\.\d+\.\d+/);
  });

  test('two spellings of one tag on disk are ambiguous', { skip: process.platform !== 'linux' }, async () => {
    await ollama.repoint('twin:v1', 'say:v1');
    cpSync(manifest('babble'), manifest('TWIN'));
    assert.deepEqual(await daemon.identify('twin:v1', signal), { status: 'ambiguous' });
  });

  test('a tag swapped and swapped back keeps its digest, but not its time', async () => {
    await ollama.repoint('swap:v1', 'say:v1');
    const first = await daemon.identify('swap:v1', signal);
    await ollama.repoint('swap:v1', 'babble:v1');
    await ollama.repoint('swap:v1', 'say:v1');
    const last = await daemon.identify('swap:v1', signal);
    assert.equal(last.digest, first.digest);
    assert.notEqual(last.modifiedAt, first.modifiedAt);
  });

  test('show gives the trained length and the capabilities', async () => {
    const { raw, ...shown } = await daemon.show('say:v1', signal);
    assert.deepEqual(shown, { contextLength: 8192, capabilities: ['completion'], remote: false });
    await assert.rejects(daemon.show('absent:v1', signal), { reason: 'status' });
  });

  test('chat, generate and embed answer to the :local name, and then the model is resident on the CPU', async () => {
    for (const [route, request, content] of [
      ['/api/chat', { messages }, 'Hello there'],
      ['/api/chat', { messages, stream: false }, 'Hello there'],
      ['/api/generate', { prompt: 'hi' }, 'Hello there'],
      ['/api/embed', { input: 'hi' }, ''],
    ]) {
      const reply = readReply(route, (await send(route, request)).body, 'say:v1:local');
      assert.deepEqual([reply.done, reply.content], [true, content], route);
    }
    const resident = (await daemon.resident(signal)).find((model) => model.digest === digest);
    assert.equal(resident.sizeVram, 0);
  });

  test('with truncate off, a prompt that does not fit is a 400 and not a cut prompt', async () => {
    const long = 'x'.repeat(1000);
    assert.equal((await send('/api/chat', { messages: [{ role: 'user', content: long }] })).status, 400);
    assert.equal((await send('/api/generate', { prompt: long })).status, 400);
    assert.equal((await send('/api/embed', { input: long })).status, 400);
  });

  test('the output budget ends a reply with length, and an abort ends the call as sent', async () => {
    const request = { model: 'babble:v1:local', messages, options: { num_predict: 5 } };
    const { body } = await send('/api/chat', request);
    const reply = readReply('/api/chat', body, request.model);
    assert.deepEqual([reply.done, reply.doneReason], [true, 'length']);
    assert.match(body.toString(), /"eval_count":5,/);

    const stop = new AbortController();
    const { result, sent } = await send('/api/chat', request, { signal: stop.signal, onChunk: () => stop.abort() });
    assert.deepEqual([result, sent], ['aborted', true]);
  });
});
