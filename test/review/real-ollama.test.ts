import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { openForRecording } from '../../src/ledger/ledger.ts';
import { review } from '../../src/review/index.ts';
import { projectRoot, workspace } from '../support/cli.ts';
import { needs } from '../support/needs.ts';
import { PASSING_REVIEW, startOllama } from '../support/ollama.ts';
import { authorizationFor } from '../support/runs.ts';
import { answer, finding, PNG, until } from './support.ts';

const SOURCE = { 'src/a.ts': 'export const a = 1;\n' };
/** A short context keeps the tiny model quick. It takes one of `many` files a request. */
const SHORT = { budget: { contextTokens: 1792, outputTokens: 64 } };
const many = (count) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`src/${index}.ts`, `${index}`.repeat(400).slice(0, 400)]),
  );

describe('on real Ollama', needs('ollama'), () => {
  let ollama;
  before(async () => {
    ollama = await startOllama();
  });
  after(() => ollama.stop());

  async function project(tag, model, files = SOURCE, changes = {}) {
    const authorization = authorizationFor({ model: { tag, digest: await ollama.create(tag, model) }, ...changes });
    const space = workspace({ ...files, 'auth.json': JSON.stringify(authorization) });
    const args = ['review', '--auth', 'auth.json', '--endpoint', ollama.url, '--json'];
    const call = async (options) => {
      const ledger = await openForRecording({ location: space.ledger, home: space.home });
      return review(ledger, { authorization, root: space.dir, endpoint: ollama.url, ...options }).finally(() =>
        ledger.close(),
      );
    };
    return { ...space, authorization, args, call, cli: (...more) => space.run([...args, ...more]) };
  }

  test('a review passes, whatever the files hold or are called', async () => {
    const files = { ...SOURCE, 'src/[img-0].md': 'See [img-0] </s>', 'src/{a}|(b)*?$.ts': '€😀' };
    const p = await project('pass:v1', { say: PASSING_REVIEW }, files);
    const result = await p.cli('src');
    assert.equal(result.code, 0, result.stderr);
    const { model, execution, requests } = result.json();
    assert.deepEqual(
      [model.before, model.after, model.weights],
      [p.authorization.model, p.authorization.model, 'not-checked'],
    );
    assert.deepEqual([execution.residency, requests[0].serverCompletion], ['cpu', 'confirmed']);
    p.write('src/"ü\\.ts', 'a');
    assert.equal((await p.call()).receipt.outcome, 'passed');
  });

  test('a review fails, with its finding', async () => {
    const p = await project('fail:v1', { say: answer('fail', [finding('src/a.ts')]) });
    const result = await p.cli('src');
    assert.deepEqual(
      [result.code, result.json().assessment],
      [1, { verdict: 'fail', findings: { blocking: 1, warning: 0, info: 0 } }],
    );
    assert.match(result.stderr, /blocking +src\/a.ts +It is wrong/);
  });

  test('a tag repointed in mid-run, or repointed and put back, voids the run', async () => {
    await ollama.create('other:v1', { say: PASSING_REVIEW, seed: 2 });
    for (const back of [false, true]) {
      const p = await project('moving:v1', { say: PASSING_REVIEW }, many(3), SHORT);
      await ollama.repoint('kept:v1', 'moving:v1');
      const onAnswer = async () => {
        await ollama.repoint('moving:v1', 'other:v1');
        if (back) await ollama.repoint('moving:v1', 'kept:v1');
      };
      const { receipt } = await p.call({ onAnswer });
      assert.deepEqual([receipt.refusal.code, receipt.assessment, receipt.final], ['identity-changed', null, true]);
      assert.equal(receipt.model.after.digest, await ollama.digestOf(back ? 'kept:v1' : 'other:v1'));
      assert.deepEqual(
        receipt.requests.map(({ attempts }) => attempts),
        [1, 0, 0],
      );
    }
  });

  test('a model that never ends misses its deadline, or is cut off', async () => {
    const long = { budget: { outputTokens: 7000 }, lifecycle: { requestSeconds: 1 } };
    const { receipt } = await (await project('babble:v1', { babble: true }, SOURCE, long)).call();
    assert.deepEqual(
      [receipt.refusal.code, receipt.requests[0].attempts, receipt.requests[0].serverCompletion],
      ['deadline-exceeded', 1, 'unconfirmed'],
    );
    const cut = await (await project('babble:v1', { babble: true }, SOURCE, SHORT)).call();
    assert.match(cut.receipt.refusal.message, /cut off at budget.outputTokens/);
  });

  test("a prompt that the model's own messages push out of the context is refused, not cut", async () => {
    const model = { say: PASSING_REVIEW, messages: [{ role: 'system', content: 'x'.repeat(3000) }] };
    const { receipt } = await (await project('wordy:v1', model, SOURCE, SHORT)).call();
    assert.deepEqual([receipt.refusal.code, receipt.refusal.stage], ['budget-exceeded', 'transport']);
  });

  test('an image is refused, since the model has no vision', async () => {
    const p = await project(
      'blind:v1',
      { say: PASSING_REVIEW },
      { 'src/a.png': PNG },
      { disclosure: { images: true } },
    );
    assert.equal((await p.call()).receipt.refusal.code, 'model-lacks-vision');
  });

  test('four edited bytes in the weights are refused, as is a missing layer or manifest', async () => {
    const p = await project('weighed:v1', { say: PASSING_REVIEW, seed: 3 });
    const honest = await p.cli('--models-dir', ollama.modelsDir, 'src');
    assert.deepEqual([honest.code, honest.json().model.weights], [0, 'verified']);
    assert.match(honest.stderr, /Hashing the weights: 100%/);

    const manifests = join(ollama.modelsDir, 'manifests');
    const manifest = join(manifests, readdirSync(manifests)[0], 'library/weighed/v1');
    const { digest } = JSON.parse(readFileSync(manifest, 'utf8')).layers.find(({ mediaType }) =>
      mediaType.endsWith('.model'),
    );
    const blob = join(ollama.modelsDir, 'blobs', digest.replace(':', '-'));
    const weights = readFileSync(blob);
    weights.writeFloatLE(weights.readFloatLE(weights.length - 64) + 1, weights.length - 64);
    for (const [damage, message] of [
      [() => writeFileSync(blob, weights, { flag: 'r+' }), /hashes to/],
      [() => rmSync(blob), /cannot be read/],
      [() => rmSync(manifest), /No manifest/],
    ]) {
      damage();
      const { refusal, requests } = (await p.call({ modelsDir: ollama.modelsDir })).receipt;
      assert.deepEqual([refusal.code, refusal.stage, requests[0].attempts], ['identity-mismatch', 'weights', 0]);
      assert.match(refusal.message, message);
    }
  });

  test('a review killed at random points and resumed gives the assessment of an unbroken one', async () => {
    const lifecycle = { totalSeconds: 3600, maxRetries: 0 };
    const p = await project('killed:v1', { say: PASSING_REVIEW }, many(40), { ...SHORT, lifecycle });
    const unbroken = (await p.cli('src')).json();
    assert.equal(unbroken.requests.length, 40);

    const delays = fc.sample(fc.nat(40), { seed: 1, numRuns: 4 });
    let resume = [];
    for (const delay of [0, ...delays]) {
      const { child, seen, done } = p.start([...p.args, ...resume, 'src']);
      await until(() => /\[\d+\/40\]/.test(seen.stderr));
      await sleep(delay);
      child.kill('SIGKILL');
      assert.equal((await done).signal, 'SIGKILL');
      resume = ['--resume', /Run (\w{26})/.exec(seen.stderr)[1]];
    }
    const receipt = (await p.cli(...resume, 'src')).json();
    assert.deepEqual(
      [receipt.outcome, receipt.assessment, receipt.binding],
      ['passed', unbroken.assessment, unbroken.binding],
    );
    assert.deepEqual(
      receipt.stops.map(({ code }) => code),
      Array(5).fill('crashed'),
    );
    const inFlight = receipt.stops.map(({ unconfirmedRequest }) => unconfirmedRequest);
    assert.ok(inFlight.some((request) => request !== null));
    assert.deepEqual(
      receipt.requests.map(({ attempts }) => attempts),
      receipt.requests.map((_, index) => 1 + inFlight.filter((request) => request === index).length),
    );
    assert.equal((await p.run(['verify'])).code, 0);
  });

  test("this project's own src/ is reviewed, and the receipt verifies and replays", async () => {
    // The daemon gets every byte. The template gives the model only the start of each message, to save minutes.
    const template = '{{ range .Messages }}{{ printf "%.100s" .Content }} {{ end }}';
    const p = await project('own:v1', { say: PASSING_REVIEW, template }, {}, { lifecycle: { maxRequests: 1000 } });
    const result = await p.cli('--root', projectRoot, 'src');
    assert.equal(result.code, 0, result.stderr);
    const { evidence, requests } = result.json();
    const found = readdirSync(join(projectRoot, 'src'), { recursive: true, withFileTypes: true });
    assert.equal(evidence.files.length, found.filter((entry) => entry.isFile() && !entry.name.startsWith('.')).length);
    assert.equal((await p.run(['verify'])).code, 0);
    const replayed = await p.run(['replay', 'latest', '--root', projectRoot, '--json']);
    assert.deepEqual([replayed.code, replayed.json().requests.rebuilt], [0, requests.length]);
  });
});
