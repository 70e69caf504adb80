import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { copyFileSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import fc from 'fast-check';
import { openLedger } from '../../src/audit/open-ledger.ts';
import { verbatim } from '../../src/ledger/statements.ts';
import { tempDir } from '../support/cli.ts';
import { authorizationFor, recordReview } from '../support/runs.ts';
import { tamper } from '../support/tamper.ts';
import { startWriter } from '../support/writer.ts';
import { conformance } from './conformance.ts';

const newLocation = () => join(tempDir(), 'ledger.db');
const events = [{ type: 'noted', data: { n: 1 } }];

conformance('SQLite', { location: newLocation, tamper });

async function closedLedger() {
  const location = newLocation();
  const ledger = await openLedger({ location });
  await ledger.append('a', events);
  await ledger.close();
  return location;
}

test('only bulk writes lengthen the log', async () => {
  const ledger = await openLedger({ location: newLocation() });
  const pages = () => ledger.store.write((transaction) => transaction.select(verbatim('pragma wal_autocheckpoint')));
  await ledger.append('a', Array(31).fill(events[0]));
  assert.deepEqual(await pages(), [[1000]]);
  await ledger.append('a', Array(32).fill(events[0]));
  assert.deepEqual(await pages(), [[8000]]);
  await ledger.close();
});

test('a writer uses WAL with full durability, and leaves one plain file that reading does not change', async () => {
  const location = await closedLedger();
  const writer = await openLedger({ location });
  const pragmas = await writer.store.write((transaction) =>
    Promise.all(['journal_mode', 'synchronous'].map((name) => transaction.select(verbatim(`pragma ${name}`)))),
  );
  assert.deepEqual(pragmas.flat(2), ['wal', 2]);
  await writer.close();
  const bytes = readFileSync(location);
  const reader = await openLedger({ location, readOnly: true });
  assert.ok((await reader.verify()).ok);
  await reader.close();
  assert.deepEqual(readdirSync(dirname(location)), ['ledger.db']);
  assert.deepEqual(readFileSync(location), bytes);
});

test('a writer whose file is deleted or replaced says so, and acknowledges nothing more', {
  skip: process.platform === 'win32',
}, async () => {
  const remove = (location) => rmSync(dirname(location), { recursive: true });
  const replace = (location) => {
    copyFileSync(location, `${location}.new`);
    renameSync(`${location}.new`, location);
  };
  for (const change of [remove, replace]) {
    const ledger = await openLedger({ location: newLocation() });
    await ledger.append('a', events);
    change(ledger.location);
    await assert.rejects(ledger.append('a', events), {
      code: 'ledger-unavailable',
      message: /deleted, moved or replaced/,
    });
    await ledger.close();
  }
});

test('a writer whose ledger was deleted leaves the next one at that path alone', {
  skip: process.platform === 'win32',
}, async () => {
  const location = newLocation();
  const stale = await openLedger({ location });
  await stale.append('a', events);
  rmSync(dirname(location), { recursive: true });
  const next = await openLedger({ location });
  await stale.close();
  await next.append('b', events);
  assert.deepEqual(readdirSync(dirname(location)), ['ledger.db', 'ledger.db-shm', 'ledger.db-wal']);
  await next.close();
});

test('a ledger that is moved from under its writer keeps what was acknowledged', {
  skip: process.platform === 'win32',
}, async () => {
  const [ledger, location] = [await openLedger({ location: newLocation() }), newLocation()];
  await ledger.append('a', events);
  renameSync(ledger.location, location);
  await ledger.close();
  const moved = await openLedger({ location, readOnly: true });
  assert.equal((await moved.readStream('a')).length, 1);
  await moved.close();
});

test('a reader in the middle of its work holds no writer up', async () => {
  const location = await closedLedger();
  const reader = await openLedger({ location, readOnly: true });
  const scan = (await reader.view()).scan()[Symbol.asyncIterator]();
  await scan.next();
  const writer = await openLedger({ location, lockTimeoutMs: 0 });
  await writer.append('a', events);
  assert.equal((await reader.readStream('a')).length, 2);
  await writer.close();
  await reader.close();
});

test('the triggers refuse update, delete and replace', async () => {
  const db = new Database(await closedLedger());
  for (const sql of [
    "update events set type = 'x'",
    'delete from events',
    "replace into events values (1, 'b', 1, 't', '{}', null, 0)",
    "replace into events values (9, 'a', 1, 't', '{}', null, 0)",
  ])
    assert.throws(() => db.exec(sql), /append-only/);
  db.close();
});

test('an open writer notices an edit at the right edge', async () => {
  const location = await closedLedger();
  const ledger = await openLedger({ location });
  await ledger.append('a', events);
  tamper(location, `update events set body = replace(body, '"n":1', '"n":2') where seq = 2`);
  await assert.rejects(ledger.append('a', events), { code: 'integrity-broken' });
  await ledger.close();
});

test('a locked ledger times out without stopping the event loop, and works afterwards', async () => {
  const location = await closedLedger();
  const ledger = await openLedger({ location, lockTimeoutMs: 300 });
  const db = new Database(location).exec('begin immediate');
  await assert.rejects(ledger.append('a', events), { code: 'ledger-unavailable', message: /stayed locked/ });
  setImmediate(() => setImmediate(() => db.close()));
  assert.equal((await ledger.append('a', events)).version, 2);
  await ledger.close();
});

test('a full database fails the write, and the ledger stays sound', async () => {
  const ledger = await openLedger({ location: await closedLedger() });
  const limit = (pages) =>
    ledger.store.write((transaction) => transaction.select(verbatim(`pragma max_page_count = ${pages}`)));
  const large = [{ type: 'noted', data: 'x'.repeat(60_000) }];
  await limit(1);
  await assert.rejects(ledger.append('a', large), { code: 'ledger-unavailable', message: /free space/ });
  await limit(100_000);
  assert.equal((await ledger.append('a', large)).seq, 2);
  assert.deepEqual((await ledger.verify()).problems, []);
  await ledger.close();
});

test('a file that is no ledger, or of a newer format, is refused and left as it was', async () => {
  const [text, foreign, newer] = [newLocation(), newLocation(), await closedLedger()];
  writeFileSync(text, 'Some notes.\n'.repeat(100));
  new Database(foreign).exec('create table events (a)').close();
  tamper(newer, 'update seal set format = 2');
  for (const [location, message] of [
    [text, /not a vouchlog ledger/],
    [foreign, /not a vouchlog ledger/],
    [newer, /newer vouchlog/],
  ]) {
    const bytes = readFileSync(location);
    for (const readOnly of [true, false])
      await assert.rejects(openLedger({ location, readOnly }), { code: 'ledger-unavailable', message });
    assert.deepEqual(readFileSync(location), bytes);
  }
});

test('order comes from seq when the clock steps back', async (t) => {
  const ledger = await openLedger({ location: await closedLedger() });
  t.mock.timers.enable({ apis: ['Date'], now: Date.parse('2001-01-01') });
  await ledger.append('a', events);
  t.mock.timers.reset();
  assert.match((await ledger.readStream('a'))[1].time, /^2001/);
  assert.deepEqual((await ledger.verify()).problems, []);
  await ledger.close();
});

test('killed writers lose no acknowledged event', async () => {
  const location = newLocation();
  const acknowledged = [];
  for (const delays of fc.sample(fc.tuple(fc.nat(60), fc.nat(60)), { seed: 8, numRuns: 4 })) {
    const kills = delays.map(async (delay, n) => {
      const writer = startWriter(location, `w${n}`, Infinity);
      await writer.writing;
      await sleep(delay);
      writer.child.kill('SIGKILL');
      return (await writer.done).acknowledged;
    });
    acknowledged.push(...(await Promise.all(kills)).flat());
    const ledger = await openLedger({ location, readOnly: true });
    assert.deepEqual((await ledger.verify()).problems, []);
    const stored = await ledger.readStream('shared');
    await ledger.close();
    for (const { seq, ...data } of acknowledged) assert.deepEqual(stored[seq - 1].data, data);
  }
  assert.ok(acknowledged.length >= 8);
});

test('erased bytes are in no file, whatever their size and the order of erasure', async () => {
  const location = newLocation();
  const ledger = await openLedger({ location });
  const authorization = authorizationFor({ disclosure: { retain: 'content' } });
  const marker = (n) => `<marker ${n}>`;
  const held = new Map();
  // Another process searches, since closing the file here would drop this one's locks on it.
  const onDisk = () =>
    new Set(
      spawnSync('grep', ['-rhoa', '<marker [0-9]*>', dirname(location)], { encoding: 'utf8' })
        .stdout.split('\n')
        .filter(Boolean),
    );
  for (const [n, [repeats, pick]] of fc
    .sample(fc.tuple(fc.constantFrom(1, 20, 90, 250, 900), fc.nat()), { seed: 9, numRuns: 120 })
    .entries()) {
    held.set(
      marker(n),
      await recordReview(ledger, { authorization, files: { 'src/a.ts': marker(n).repeat(repeats + 1) } }),
    );
    if (n % 4 !== 3) continue;
    for (const turn of [0, 1]) {
      const [text, run] = [...held][(pick >> turn) % held.size];
      await ledger.erase([run], { reason: 'Asked' });
      held.delete(text);
    }
    assert.deepEqual(onDisk(), new Set(held.keys()));
  }
  assert.deepEqual((await ledger.verify()).problems, []);
  await ledger.close();
});
