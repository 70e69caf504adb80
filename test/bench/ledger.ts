// The ledger beside raw SQLite, interleaved in one run: tsx test/bench/ledger.ts [EVENTS] [RUNS]
import { statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { openLedger } from '../../dist/index.js';
import { tempDir } from '../support/cli.ts';
import { recordReview } from '../support/runs.ts';

const [events = 200_000, runs = 10_000] = process.argv.slice(2).map(Number);
const ROUNDS = 5;

const eventOf = (n) => ({
  type: 'deploy.approved',
  data: {
    by: 'release-engineering',
    n,
    ok: true,
    sha: 'a1b2c3d4'.repeat(8),
    tags: ['eu', 'web'],
    text: 'lorem ipsum '.repeat(18),
  },
});

async function pair() {
  const dir = tempDir();
  const ledger = await openLedger({ location: join(dir, 'ledger.db') });
  const db = new Database(join(dir, 'raw.db'));
  db.exec(`pragma journal_mode = wal; pragma synchronous = full;
    create table events (seq integer primary key, stream text, version integer, type text, body text);
    create unique index by_stream on events (stream, version)`);
  await ledger.append('sample', [eventOf(0)]);
  const [{ body }] = await (await ledger.view()).stream('sample');
  const insert = db.prepare('insert into events (stream, version, type, body) values (?, ?, ?, ?)');
  const commit = db.transaction((rows) => {
    for (const [stream, version] of rows) insert.run(stream, version, 'deploy.approved', body);
  });
  return { ledger, db, commit };
}

/** Prints the median rates of two ways to do `count` things, and the median of their ratio. */
async function compare(name, count, ours, raw) {
  const rate = async (work) => {
    const start = performance.now();
    await work();
    return count / (performance.now() - start);
  };
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push([await rate(ours), await rate(raw)]);
  const median = (pick) => rounds.map(pick).sort((a, b) => a - b)[ROUNDS >> 1];
  const [a, b, ratio] = [median(([a]) => a), median(([, b]) => b), median(([a, b]) => a / b)];
  console.log(
    `${name.padEnd(34)} ${a.toFixed(1).padStart(7)}k/s  raw ${b.toFixed(1).padStart(7)}k/s  ${ratio.toFixed(2)}x`,
  );
}

/** Both ways to append `groups` times to `width` streams at once, `each` events a call. */
function appending({ ledger, commit }, groups, width, each) {
  const batch = Array.from({ length: each }, (_, n) => eventOf(n));
  const lanes = [...Array(width).keys()];
  // Single events go to long-lived streams; a batch makes a stream of its own.
  const place = (group, lane) => (each === 1 ? [`s/${lane}`, group] : [`s/${group * width + lane}`, 0]);
  let [ours, raw] = [0, 0];
  return [
    async () => {
      const first = ours;
      ours += groups;
      const write = async (lane) => {
        for (let group = first; group < ours; group++) {
          const [stream, expectedVersion] = place(group, lane);
          await ledger.append(stream, batch, { expectedVersion });
        }
      };
      await Promise.all(lanes.map(write));
    },
    () => {
      for (const end = raw + groups; raw < end; raw++)
        commit(
          lanes.flatMap((lane) => {
            const [stream, version] = place(raw, lane);
            return batch.map((_, n) => [stream, version + n + 1]);
          }),
        );
    },
  ];
}

function scanAndParse(db) {
  for (const body of db.prepare('select body from events order by seq').pluck().iterate()) JSON.parse(body);
}

async function verified(ledger) {
  const { problems } = await ledger.verify();
  if (problems.length > 0) throw new Error(problems[0].message);
}

for (const [name, groups, width, each] of [
  ['One append at a time', 2000, 1, 1],
  ['64 concurrent appenders', 200, 64, 1],
  ['100 streams of 10 events at once', 20, 100, 10],
]) {
  const stores = await pair();
  await compare(name, groups * width * each, ...appending(stores, groups, width, each));
  await stores.ledger.close();
}

const large = await pair();
for (const fill of appending(large, events / 1000, 100, 10)) await fill();
const { ledger, db } = large;
const streams = Array.from({ length: 10_000 }, (_, n) => `s/${(n * 7919) % (events / 10)}`);
const select = db.prepare('select body from events where stream = ? order by version').pluck();
await compare(
  'Read a 10-event stream',
  streams.length,
  async () => {
    for (const stream of streams) await ledger.readStream(stream);
  },
  () => {
    for (const stream of streams) select.all(stream).map((body) => JSON.parse(body));
  },
);
await compare(
  'Scan and parse',
  events,
  async () => {
    for await (const _ of ledger.readAll());
  },
  () => scanAndParse(db),
);
await compare(
  'Verify application events',
  events,
  () => verified(ledger),
  () => scanAndParse(db),
);
await ledger.close();
db.close();
console.log(`${'Disk'.padEnd(34)} ${(statSync(ledger.location).size / statSync(db.name).size).toFixed(2)}x`);

const real = await openLedger({ location: join(tempDir(), 'runs.db') });
for (let done = 0; done < runs; done += 100) await Promise.all(Array.from({ length: 100 }, () => recordReview(real)));
const same = new Database(real.location, { readonly: true });
await compare(
  'Verify runs (events)',
  (await real.view()).seal.size,
  () => verified(real),
  () => scanAndParse(same),
);
same.close();
await real.close();
