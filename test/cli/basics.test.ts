import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { catalogue } from '../../src/cli/catalogue.ts';
import { openForRecording } from '../../src/ledger/ledger.ts';
import { parseAuthorization } from '../../src/run/parse-authorization.ts';
import { workspace } from '../support/cli.ts';
import { authorizationFor, recordReview } from '../support/runs.ts';

const model = ['--model', 'qwen3:4b', '--digest', 'a'.repeat(64), '--threads', '4', '--by', 'release-engineering'];

test('authorize prints a valid authorization, its id on standard error, and records nothing', async () => {
  const { run, dir } = workspace();
  const { code, stdout, stderr } = await run(['authorize', ...model, '--expires', '2099-01-01', '--include', 'lib/**']);
  const { id, document } = parseAuthorization(stdout);
  assert.deepEqual([code, document.expiresAt, document.disclosure.include], [0, '2099-01-01T00:00:00Z', ['lib/**']]);
  assert.ok(stderr.includes(id));
  assert.equal(existsSync(join(dir, '.vouchlog')), false);
});

test('authorize names what is wrong, and prints nothing', async () => {
  const { run } = workspace();
  for (const [args, cause] of [
    [model.slice(2), /Missing --model/],
    [[...model, '--threads', '9'], /execution.threads/],
    [[...model, '--model', 'qwen3'], /explicit name:tag/],
    [['--by', 'qa', '--task', 'settings', '--task', 'endtask'], /endtask.*end-task/],
  ]) {
    const { code, stdout, stderr } = await run(['authorize', ...args]);
    assert.deepEqual([code, stdout], [2, '']);
    assert.match(stderr, cause);
  }
});

test('a revocation shows in show and leaves the receipt as it was; text stays text', async () => {
  const { run, dir, home } = workspace();
  const location = join(dir, 'other.db');
  const authorization = authorizationFor({ approvedBy: 'ops\u202e' });
  const ledger = await openForRecording({ location, home });
  const id = await recordReview(ledger, { authorization });
  const before = await run(['--ledger', location, 'receipt', id.slice(0, 12).toLowerCase()]);
  await ledger.revoke(parseAuthorization(authorization).id, { reason: 'model withdrawn' });
  await ledger.close();

  assert.equal(before.json().authorization.approvedBy, 'ops\u202e');
  assert.equal((await run(['receipt', 'latest', '--ledger', location])).stdout, before.stdout);
  const { stdout } = await run(['show', id, '--ledger', location]);
  assert.match(stdout, /Revoked .*model withdrawn/);
  assert.ok(!stdout.includes('\u202e') && !before.stdout.includes('\u202e'));
});

test('a reading command creates nothing, and wrong usage is exit 2', async () => {
  const { run, dir } = workspace();
  assert.equal((await run(['receipt', 'latest'])).code, 5);
  assert.equal(existsSync(join(dir, '.vouchlog')), false);
  for (const args of [[], ['recipt'], ['receipt'], ['receipt', 'latest', '--nope']])
    assert.equal((await run(args)).code, 2);
});

test('every command has help with examples', async () => {
  const { run } = workspace();
  for (const name of Object.values(catalogue).flatMap(Object.keys)) {
    const { code, stdout } = await run([name, '--help']);
    assert.equal(code, 0, name);
    assert.match(stdout, /Examples:/, name);
  }
});
