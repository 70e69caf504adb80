import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { openLedger } from '../../src/audit/open-ledger.ts';
import { RANGE_SIZE } from '../../src/audit/verify/check-range.ts';
import { rebuild } from '../../src/audit/verify/rebuild.ts';
import { readReceipt } from '../../src/ledger/load-run.ts';
import { newId } from '../../src/ledger/new-id.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { fold } from '../../src/run/fold.ts';
import { rowOf } from '../../src/run/run-row.ts';
import { tempDir } from '../support/cli.ts';
import { authorizationFor, recordReview, reviewFacts } from '../support/runs.ts';
import { tamper } from '../support/tamper.ts';

const f = reviewFacts();
const start = [f.opened, f.authorized, ...f.plan];
const asked = [...start, f.preflight(), f.daemon(), f.attempt()];
const answered = [f.ended(), f.postflight(), f.accepted(), f.closed];
const expired = reviewFacts(authorizationFor({ expiresAt: '2001-01-01T00:00:00Z' }));
const retryable = f.ended({ status: 503 });

async function newLedger(t) {
  const ledger = await openLedger({ location: join(tempDir(), 'ledger.db') });
  t.after(() => ledger.close());
  return ledger;
}

/** Seals facts with no rulebook in the way. */
const seal = (ledger, run, version, events) => ledger.record(`run/${run}`, version, () => ({ events }));

/** Goes on with a legal run, and keeps its row right. */
async function proceed(ledger, run, events) {
  const past = await ledger.readStream(`run/${run}`);
  await ledger.record(`run/${run}`, past.length, ({ time }) => {
    const added = events.map((event, n) => ({
      ...event,
      seq: 0,
      stream: `run/${run}`,
      version: past.length + n + 1,
      time,
    }));
    return { events, row: rowOf(fold([...past, ...added], () => undefined)) };
  });
}

for (const [what, events, message] of [
  ['no preflight', [...start, f.attempt()], /preflight must come next/],
  ['no postflight', [...asked, f.ended(), f.accepted(), f.closed], /postflight must come next/],
  [
    'a retry with another hash',
    [...asked, retryable, f.preflight(), f.attempt(0, { sha256: sha256('x') })],
    /hash is not that/,
  ],
  ['an attempt after expiry', [f.opened, expired.authorized, ...asked.slice(2)], /authorization-expired/],
]) {
  test(`a sealed history with ${what} fails`, async (t) => {
    const ledger = await newLedger(t);
    const run = newId();
    await seal(ledger, run, 0, events);
    const { problems } = await ledger.verify();
    assert.deepEqual(
      problems.map(({ code, run }) => [code, run]),
      [['illegal-history', run]],
    );
    assert.match(problems[0].message, message);
    await assert.rejects(readReceipt(ledger, run), { code: 'integrity-broken' });
  });
}

test('a sealed attempt after a revocation fails', async (t) => {
  const ledger = await newLedger(t);
  const run = newId();
  await proceed(ledger, run, asked.slice(0, -1));
  await ledger.revoke(f.authorized.data.id, { reason: 'Withdrawn' });
  await seal(ledger, run, asked.length - 1, [f.attempt()]);
  assert.match((await ledger.verify()).problems[0].message, /authorization-revoked/);
});

test('a run that moves on, or is erased, during verification is no problem', async (t) => {
  const ledger = await newLedger(t);
  const run = newId();
  await proceed(ledger, run, asked);
  const retained = await recordReview(ledger, {
    authorization: authorizationFor({ disclosure: { retain: 'content' } }),
  });
  const { checkStorage } = ledger.store;
  ledger.store.checkStorage = async () => {
    ledger.store.checkStorage = checkStorage;
    await proceed(ledger, run, answered);
    await ledger.erase([retained], { reason: 'Asked' });
    await recordReview(ledger);
    return [];
  };
  const { problems, runs } = await ledger.verify();
  assert.deepEqual([problems, runs], [[], 2]);
  assert.equal((await ledger.verify()).runs, 3);
});

test('a ledger large enough for threads: runs, streams and damage across ranges', async (t) => {
  const ledger = await newLedger(t);
  const filler = Array.from({ length: RANGE_SIZE }, (_, n) => ({ type: 'noted', data: n }));
  const [long, closed] = [newId(), await recordReview(ledger)];
  await proceed(ledger, long, asked);
  await ledger.append('app', filler);
  const { seal: early } = await ledger.view();
  await ledger.rotateKey();
  for (const events of [answered.slice(0, 2), answered.slice(2)]) {
    await proceed(ledger, long, events);
    await ledger.append('app', filler);
  }
  await ledger.append('app', filler);

  const progress = [];
  const sound = await ledger.verify({ extends: early.note, onProgress: (done) => progress.push(done) });
  assert.deepEqual([sound.problems, sound.runs, progress.length, progress.at(-1)], [[], 2, 5, sound.size]);

  const found = async () => (await ledger.verify()).problems.map(({ code, seq }) => `${code} ${seq}`);
  tamper(
    ledger.location,
    `update run_rows set outcome = 'failed' where run = '${long}'; delete from tree_nodes where id % 64 = 15`,
  );
  assert.deepEqual(await found(), [
    'tree-node-mismatch undefined',
    'tree-node-mismatch undefined',
    'projection-mismatch 13',
  ]);
  assert.deepEqual((await rebuild({ location: ledger.location })).problems, []);

  await seal(ledger, closed, 12, [f.resumed]);
  tamper(ledger.location, `update events set body = replace(body, '{"data":', '{"data":1') where seq = 40001`);
  assert.deepEqual(await found(), ['event-altered 40001', `illegal-history ${sound.size}`]);
});
