import assert from 'node:assert/strict';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import Database from 'better-sqlite3';
import fc from 'fast-check';
import { openLedger } from '../../src/audit/open-ledger.ts';
import { rebuild } from '../../src/audit/verify/rebuild.ts';
import { VouchlogError } from '../../src/errors.ts';
import { readReceipt } from '../../src/ledger/load-run.ts';
import { generateSigningKey } from '../../src/proof/note-key.ts';
import { tempDir } from '../support/cli.ts';
import { authorizationFor, recordReview } from '../support/runs.ts';
import { renewChecksums, reseal, rowsOf, tamper } from '../support/tamper.ts';

// Events 1 to 12 are a failed review that retains content, 13 to 20 a crashed one, 21 to 69 an application's.
const original = join(tempDir(), 'ledger.db');
const writer = await openLedger({ location: original });
const failed = await recordReview(writer, {
  ending: 'fail',
  authorization: authorizationFor({ disclosure: { retain: 'content' } }),
});
const crashed = await recordReview(writer, { ending: 'crashed' });
const notes = (count) => Array.from({ length: count }, (_, n) => ({ type: 'noted', data: { n } }));
await writer.append('app', notes(49), { idempotencyKey: 'k' });
const receipts = { [failed]: await readReceipt(writer, failed), [crashed]: await readReceipt(writer, crashed) };
const [ownKey] = writer.keyring.signers();
await writer.close();

function copy() {
  const location = join(tempDir(), 'ledger.db');
  copyFileSync(original, location);
  return location;
}

async function using(options, use) {
  const ledger = await openLedger(options);
  return use(ledger).finally(() => ledger.close());
}
const verify = (location, options = {}, verifyOptions = {}) =>
  using({ location, readOnly: true, ...options }, (ledger) => ledger.verify(verifyOptions));
const receipt = (location, run) => using({ location, readOnly: true }, (ledger) => readReceipt(ledger, run));
const append = (location, count = 1) => using({ location }, (ledger) => ledger.append('app', notes(count)));
const summary = ({ problems }) =>
  problems.map(({ code, seq, through }) => [code, seq, through].filter((part) => part !== undefined).join(' '));

const swap = (a, b) =>
  `update events set seq = -1 where seq = ${a}; update events set seq = ${a} where seq = ${b}; update events set seq = ${b} where seq = -1`;

const covertly = (seq) => (db) =>
  renewChecksums(db.exec(`update events set body = replace(body, '"n":', '"n":1') where seq = ${seq}`));

// What is done, the first problem that verify names, and the runs whose receipts are then withheld.
const cases = [
  [
    'an edited body',
    `update events set body = replace(replace(body, '"fail"', '"pass"'), '"blocking":1', '"blocking":0')`,
    'event-altered 11',
    [failed, crashed],
  ],
  [
    'an edited body in the tail',
    `update events set body = replace(body, '"n":47', '"n":74')`,
    'event-altered 68',
    [failed, crashed],
  ],
  [
    'an edited body elsewhere',
    `update events set body = replace(body, '"n":20', '"n":21')`,
    'event-altered 41',
    [crashed],
  ],
  ['a body edited with its checksum', covertly(41), 'event-altered 32 47', [crashed]],
  ['a body in the tail edited with its checksum', covertly(68), 'event-altered 64 69', [failed, crashed]],
  ['an edited checksum column', 'update events set checksum = null where seq = 5', 'column-mismatch 5', []],
  ['an edited format column', 'update seal set format = 0', 'seal-invalid', [failed, crashed]],
  ['a body that is no JSON', "update events set body = 'x' where seq = 40", 'event-altered 40', [crashed]],
  ['an edited type column', "update events set type = 'x' where seq = 5", 'column-mismatch 5', []],
  ['an edited version column', 'update events set version = 99 where seq = 5', 'column-mismatch 5', [failed]],
  ['an edited idempotency column', 'update events set idempotency = null where seq = 30', 'column-mismatch 30', []],
  ['a closing event filed elsewhere', "update events set stream = 'x' where seq = 12", 'column-mismatch 12', [failed]],
  [
    'a whole run filed elsewhere',
    `update events set stream = 'x' where stream = 'run/${failed}'`,
    'column-mismatch 1',
    [failed],
  ],
  ['a deleted row', 'delete from events where seq = 40', 'event-missing 40', [crashed]],
  ['a deleted run', `delete from events where stream = 'run/${crashed}'`, 'event-missing 13 20', [failed, crashed]],
  [
    'a row added at the end',
    "insert into events select 70, 'x', 1, type, body, null, checksum from events where seq = 69",
    'event-unsealed 70',
    [failed, crashed],
  ],
  [
    'a row added at the start',
    "insert into events select -1, 'x', 1, type, body, null, checksum from events where seq = 69",
    'event-unsealed -1',
    [],
  ],
  [
    'a row inserted in the middle',
    "update events set seq = -seq where seq >= 40; update events set seq = 1 - seq where seq < 0; insert into events select 40, 'x', 1, type, body, null, checksum from events where seq = 39",
    'event-unsealed 70',
    [failed, crashed],
  ],
  ['reordered rows', swap(35, 36), 'event-altered 35', [crashed]],
  ['a cut tail', 'delete from events where seq > 60', 'event-missing 61 69', [failed, crashed]],
  [
    'a cut tail under an edited seal',
    "delete from events where seq > 63; update seal set note = replace(note, char(10) || '70' || char(10), char(10) || '64' || char(10))",
    'seal-invalid',
    [failed, crashed],
  ],
  [
    'an enormous seal',
    "update events set seq = 99999999999999 where seq = 69; update seal set note = replace(note, char(10) || '70' || char(10), char(10) || '100000000000000' || char(10))",
    'seal-invalid',
    [failed, crashed],
  ],
  ['a missing seal', 'delete from seal', 'seal-invalid', [failed, crashed]],
  ['a forged projection row', "update run_rows set outcome = 'passed' where seq = 1", 'projection-mismatch 1', []],
  ['a missing projection row', 'delete from run_rows where seq = 13', 'projection-mismatch 13', []],
  [
    'an invented projection row',
    "insert into run_rows (seq, run, kind, outcome, started_at, labels) values (30, 'X', 'review', 'passed', '', '{}')",
    'projection-mismatch 30',
    [],
  ],
  [
    'a projection row past the end',
    "insert into run_rows (run, seq, kind, outcome, started_at, labels) values ('X', 500, 'review', 'passed', '', '{}')",
    'projection-mismatch',
    [],
  ],
  [
    'an edited tree node',
    'update tree_nodes set hash = zeroblob(32) where id = 64 * 64 + 5',
    'tree-node-mismatch',
    [failed, crashed],
  ],
  ['a tree node past the end', 'insert into tree_nodes values (80 * 64 + 4, zeroblob(32))', 'tree-node-mismatch', []],
  ['edited content', "update contents set bytes = x'00' where length(bytes) = 1", 'content-mismatch', []],
  ['content removed with no erasure', 'delete from contents', 'content-mismatch', []],
  [
    'content that no event retains',
    `insert into contents select '${crashed}', sha256, bytes from contents limit 1`,
    'content-mismatch',
    [],
  ],
  ['content of no run', "insert into contents select 'X', sha256, bytes from contents limit 1", 'content-mismatch', []],
  ['a forged view', 'drop view refusals; create view refusals as select 1', 'schema-changed', []],
  ['an added trigger', 'create trigger extra after insert on run_rows begin select 1; end', 'schema-changed', []],
  ['a dropped index', 'drop index events_by_stream', 'schema-changed', []],
  ['a dropped projection table', 'drop table run_rows', 'projection-mismatch', []],
];

test('the untouched ledger verifies', async () => {
  const { ok, size, runs } = await verify(copy());
  assert.deepEqual({ ok, size, runs }, { ok: true, size: 70, runs: 2 });
});

for (const [what, sql, first, withheld] of cases) {
  test(`verify names ${what}, no forged receipt is given, and rebuild repairs only what is derived`, async () => {
    const location = copy();
    tamper(location, sql);
    const result = await verify(location);
    assert.equal(result.ok, false);
    assert.equal(summary(result)[0], first);
    for (const run of [failed, crashed]) {
      if (withheld.includes(run)) await assert.rejects(receipt(location, run), { code: 'integrity-broken' });
      else assert.deepEqual(await receipt(location, run), receipts[run]);
    }
    if (/^(projection|tree-node|schema)/.test(first)) {
      await rebuild({ location });
      assert.deepEqual((await verify(location)).problems, []);
    } else if (first.startsWith('content')) {
      assert.deepEqual((await rebuild({ location })).problems, result.problems);
    } else {
      const bytes = readFileSync(location);
      await assert.rejects(rebuild({ location }), { code: 'integrity-broken' });
      assert.deepEqual(readFileSync(location), bytes);
    }
  });
}

test('each edited event is named with its run, and a covert edit beside them by its block', async () => {
  const location = copy();
  tamper(location, covertly(41));
  tamper(location, `update events set body = replace(body, '"time":"2', '"time":"1') where seq in (3, 14, 69)`);
  assert.deepEqual(
    (await verify(location)).problems.map(({ code, seq, through, run }) => [code, seq, through, run]),
    [
      ['event-altered', 3, undefined, failed],
      ['event-altered', 14, undefined, crashed],
      ['event-altered', 32, 47, undefined],
      ['event-altered', 69, undefined, undefined],
    ],
  );
});

test('an index that disagrees with its table is named, and rebuilt', async () => {
  const location = copy();
  const [{ rootpage }] = rowsOf(location, "select rootpage from sqlite_schema where name = 'events_by_stream'");
  const bytes = readFileSync(location);
  bytes.write('apq', bytes.indexOf('app', (rootpage - 1) * 4096));
  writeFileSync(location, bytes);
  assert.equal(summary(await verify(location))[0], 'storage-damaged');
  assert.deepEqual((await rebuild({ location })).problems, []);
});

test('a dropped trigger is named', async () => {
  const location = copy();
  new Database(location).exec('drop trigger events_no_delete').close();
  assert.deepEqual((await verify(location)).problems, [
    { code: 'schema-changed', message: 'The trigger events_no_delete is missing.' },
  ]);
});

test('a ledger signed again with another key is refused, whether or not it names that key', async () => {
  const forger = generateSigningKey();
  for (const [sql, code, error] of [
    ['select 1', 'seal-invalid', 'integrity-broken'],
    [
      `update events set body = replace(body, '${ownKey.verifier.text}', '${forger.verifier.text}')`,
      'untrusted-key',
      'untrusted-key',
    ],
  ]) {
    const location = copy();
    tamper(location, sql);
    reseal(location, forger);
    assert.deepEqual(summary(await verify(location)), [code]);
    await assert.rejects(receipt(location, failed), { code: error });
    await assert.rejects(append(location), VouchlogError);
  }
});

test('an older copy put back is refused here, and elsewhere with a kept seal', async () => {
  const location = copy();
  await append(location);
  const { seal } = await verify(location);
  copyFileSync(original, location);
  assert.match((await verify(location)).problems[0].message, /has 70 events, but the seal last written here covers 71/);
  await assert.rejects(receipt(location, failed), { code: 'integrity-broken' });
  await assert.rejects(append(location), { code: 'integrity-broken' });

  const elsewhere = { home: tempDir(), key: ownKey.verifier.text };
  assert.ok((await verify(location, elsewhere)).ok);
  assert.deepEqual(summary(await verify(location, elsewhere, { extends: seal })), ['not-extended']);

  const fork = copy();
  await append(fork, 5);
  copyFileSync(fork, location);
  assert.match((await verify(location)).problems[0].message, /history has been rewritten/);
  await assert.rejects(append(location), { code: 'integrity-broken' });
});

test('a ledger that was emptied does not pass for one in which nothing was recorded', async () => {
  const location = copy();
  await append(location);
  writeFileSync(location, '');
  await assert.rejects(verify(location), { code: 'integrity-broken', message: /events were recorded there/ });
  await assert.rejects(verify(location, { home: tempDir() }), { code: 'ledger-unavailable' });
});

test('a retired key cannot seal later events, even by hiding its retirement', async () => {
  const location = copy();
  await using({ location }, (ledger) => ledger.rotateKey());
  await append(location);
  reseal(location, ownKey);
  assert.match((await verify(location)).problems[0].message, /signed by a retired key/);
  await assert.rejects(receipt(location, failed), { code: 'integrity-broken' });

  reseal(location, ownKey, 0);
  assert.equal(summary(await verify(location))[0], 'seal-invalid');
  tamper(location, "update events set stream = 'x' where seq = 70");
  assert.equal(summary(await verify(location))[0], 'column-mismatch 70');
  await assert.rejects(receipt(location, failed), { code: 'integrity-broken' });
});

test('a new key cannot rewrite what the old one sealed', async () => {
  const location = copy();
  const next = generateSigningKey();
  await using({ location }, (ledger) => ledger.rotateKey(next.secret));
  tamper(location, `update events set body = replace(body, '"n":20', '"n":21')`);
  reseal(location, next);
  const auditor = { location, readOnly: true, home: tempDir(), key: ownKey.verifier.text };
  assert.deepEqual(summary(await verify(location, auditor)), ['seal-invalid']);
  await assert.rejects(
    using(auditor, (ledger) => ledger.view()),
    /rotation/,
  );
});

test('what the right key sealed is still held to the form of a ledger', async () => {
  for (const [sql, first] of [
    [`update events set body = replace(body, '"n":20', '"n": 20')`, 'event-malformed 41'],
    [
      `update events set version = 99, body = replace(body, '"version":49', '"version":99') where seq = 69`,
      'version-gap 69',
    ],
    [
      `update events set type = 'run.closed@1', body = replace(body, 'noted', 'run.closed@1') where seq = 69`,
      'illegal-history 69',
    ],
  ]) {
    const location = copy();
    tamper(location, sql);
    reseal(location, ownKey);
    assert.deepEqual(summary(await verify(location)), [first]);
  }
});

test('a flipped byte never changes a receipt, and never ends in an unexpected error', async () => {
  const bytes = readFileSync(original);
  const used = [...bytes.keys()].filter((at) => bytes[at] !== 0);
  const expected = (error) => assert.ok(error instanceof VouchlogError, error.stack);
  const numRuns = Number(process.env.VOUCHLOG_TEST_FLIPS ?? 150);
  let caught = 0;
  for (const [pick, bit] of fc.sample(fc.noBias(fc.tuple(fc.nat(used.length - 1), fc.nat(7))), { seed: 10, numRuns })) {
    const location = join(tempDir(), 'ledger.db');
    const flipped = Buffer.from(bytes);
    flipped[used[pick]] ^= 1 << bit;
    writeFileSync(location, flipped);
    const verified = await verify(location).catch(expected);
    const given = await receipt(location, failed).catch(expected);
    if (given || verified?.ok) assert.deepEqual(given, receipts[failed]);
    if (!verified?.ok) caught++;
  }
  assert.ok(caught > numRuns * 0.7);
});
