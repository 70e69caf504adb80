import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import Database from 'better-sqlite3';
import fc from 'fast-check';
import { openLedger, replay, review } from '../../src/index.ts';
import { recorded } from '../audit/support.ts';
import { bigFiles, scene } from '../review/support.ts';
import { recordReview } from '../support/runs.ts';
import { tamper } from '../support/tamper.ts';
import { assertEnded, assertSound, draws, soak, startScript } from './support.ts';

const input = '{"type":"noted","data":1}';

/** Every command that opens a ledger and ends by itself. The quick run takes the first few of each list. */
const readers = [
  'verify',
  'events',
  'query "select * from events"',
  'runs',
  'receipt latest',
  'show latest',
  'checkpoint latest',
  'replay latest',
  'diff latest latest',
  'assert latest',
  'prove 0',
  'seal',
  'key',
  'export --format bundle --out out.bundle',
  'report --out out.html',
  'backup out.db',
  'copy --to copy.db',
].slice(0, soak ? undefined : 3);
const writers = [
  `append --stream notes <<< '${input}'`,
  'rebuild',
  'key rotate',
  'erase latest --reason Asked',
  `revoke ${'a'.repeat(64)} --reason Asked`,
].slice(0, soak ? undefined : 1);

test('a clock that steps back between requests changes no verdict, and the latest run stays the last recorded', async (t) => {
  const space = await scene(t, { files: bigFiles(3) });
  t.mock.timers.enable({ apis: ['Date'], now: Date.parse('2090-01-01') });
  for (const stepMs of draws(fc.integer({ min: 1, max: 10 ** 10 }), 3, 30)) {
    space.daemon.hooks['/api/chat'] = (call) => {
      t.mock.timers.setTime(Date.now() - stepMs);
      call.proceed();
    };
    const { receipt } = await space.review();
    assert.ok(receipt.endedAt < receipt.startedAt);
    assert.equal(receipt.outcome, 'passed');
    assert.equal((await replay(await space.open(), 'latest')).receipt.run, receipt.run);
  }
  await assertSound(space);
});

test('a reader that has left the pipe changes no exit code and stops no review', async (t) => {
  const space = await scene(t);
  // The pipe's reader has ended before the command starts.
  const unread = (command: string) => startScript(space, `exec 3> >(:); wait $!; vouchlog ${command} >&3 2>&3`).done;
  const review = `review ${space.flags.join(' ')} src`;
  assertEnded(await unread(review), 0);
  for (const command of readers) assertEnded(await unread(command), command.startsWith('checkpoint') ? 1 : 0);
  assertEnded(await unread('assert latest --expect outcome=failed'), 1);
  assert.equal(space.daemon.inferences().length, 1);
});

test('a review that meets a locked ledger sends nothing, and one that is unlocked in time goes on', async (t) => {
  const space = await scene(t);
  const options = { location: space.ledger, home: space.home };
  const hurried = await openLedger({ ...options, lockTimeoutMs: 50 });
  t.after(() => hurried.close());
  await space.open();
  const db = new Database(space.ledger);
  space.daemon.hooks['/api/tags'] = (call) => {
    db.exec('begin immediate');
    space.daemon.hooks['/api/tags'] = undefined;
    call.proceed();
  };
  await assert.rejects(review(hurried, space.inputs), { code: 'ledger-unavailable', message: /stayed locked/ });
  assert.equal(space.daemon.inferences().length, 0);
  assertEnded(await space.run(['verify']), 0);
  setTimeout(() => db.close(), 200);
  assert.equal((await space.review()).receipt.outcome, 'passed');
  await assertSound(space);
});

const strangers = {
  'a newer format': [(space) => tamper(space.ledger, 'update seal set format = 2'), 5, /newer vouchlog/],
  'a file that is no ledger': [
    (space) => space.write('.vouchlog/ledger.db', 'Notes.\n'.repeat(99)),
    5,
    /not a vouchlog ledger/,
  ],
  'a ledger cut short': [
    (space) => space.write('.vouchlog/ledger.db', readFileSync(space.ledger).subarray(0, 9000)),
    4,
    /damaged/,
  ],
};

for (const [name, [spoil, code, said]] of Object.entries(strangers)) {
  test(`${name} is named by each command, and left as it was`, async () => {
    const space = await recorded(recordReview);
    spoil(space);
    const bytes = readFileSync(space.ledger);
    for (const command of [...readers, ...writers])
      assertEnded(await startScript(space, `vouchlog ${command}`).done, code, said);
    assert.deepEqual(readFileSync(space.ledger), bytes);
  });
}

test('a folder or a path through a file is no place for a ledger', async () => {
  const { home, dir } = await recorded(() => {}, { 'notes.txt': '' });
  for (const location of [dir, join(dir, 'notes.txt', 'ledger.db'), join(dir, 'x'.repeat(300))])
    for (const readOnly of [true, false])
      await assert.rejects(openLedger({ location, home, readOnly }), { name: 'VouchlogError' }, location);
});
