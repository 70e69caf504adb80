import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { openLedger } from '../../dist/index.js';
import { projectRoot, tempDir } from '../support/cli.ts';
import { type Append, type Contender, readyText, TYPE } from './workload.ts';

export const OURS = 'vouchlog';
export const RAW = 'raw SQLite';

export const newFile = () => join(tempDir(), 'store.db');

/** The built package, through its public API, with its default durability. */
export async function vouchlog(location = newFile(), options = {}): Promise<Contender> {
  const ledger = await openLedger({ location, ...options });
  return {
    append: ({ stream, version, events }) => ledger.append(stream, events, { expectedVersion: version }),
    readStream: async (stream) => (await ledger.readStream(stream)).length,
    async scan() {
      let count = 0;
      for await (const _ of ledger.readAll({ from: 1 })) count++;
      return count;
    },
    async verify() {
      const { problems, size } = await ledger.verify();
      assert.deepEqual(problems, []);
      return size;
    },
    close: () => ledger.close(),
  };
}

/** Reads and parses every body in a file's table `events`, whoever wrote it. */
export function scanAndParse(db: Database.Database) {
  let count = 0;
  for (const body of db.prepare('select body from events order by seq').pluck().iterate())
    if (JSON.parse(body as string)) count++;
  return count;
}

const DURABLE = ['journal_mode = wal', 'synchronous = full', 'fullfsync = on'];
/** Those of vouchlog's writing connection, and what it adds once it has seen a large group. */
export const WRITING = [...DURABLE, 'cache_size = -4000'];
export const BULK = [...WRITING, 'wal_autocheckpoint = 8000'];

/** The ceiling: a prepared insert of ready text, one unique index, the same pragmas, no validation, hash or signature. */
export function rawSqlite(file = newFile(), pragmas = DURABLE): Contender {
  const db = new Database(file);
  for (const pragma of [...pragmas, 'secure_delete = on']) db.pragma(pragma);
  db.exec(`create table events (seq integer primary key, stream text, version integer, type text, body text);
    create unique index events_by_stream on events (stream, version)`);
  const insert = db.prepare('insert into events (stream, version, type, body) values (?, ?, ?, ?)');
  const select = db.prepare('select body from events where stream = ? order by version').pluck();
  const appendTogether = db.transaction((requests: Append[]) => {
    for (const { stream, version, events } of requests)
      for (let n = 1; n <= events.length; n++) insert.run(stream, version + n, TYPE, readyText);
  }).immediate;
  return {
    append: (request) => appendTogether([request]),
    appendTogether,
    readStream: (stream) => select.all(stream).map((body) => JSON.parse(body as string)).length,
    scan: () => scanAndParse(db),
    close: () => db.close(),
  };
}

const peersDir = join(projectRoot, 'test', 'bench', 'peers');
const manifestIn = (dir: string) =>
  existsSync(join(dir, 'package.json')) ? JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8')) : {};

export const peerVersions: Record<string, string> = manifestIn(peersDir).dependencies;

/** The peers are no dependencies of the project: they are installed when a benchmark first needs them. */
export async function peer(name: 'emmett' | 'emmett-postgres' | 'evtstore' | 'hypercore') {
  const isStale = ([name, version]) => manifestIn(join(peersDir, 'node_modules', name)).version !== version;
  if (Object.entries(peerVersions).some(isStale))
    execSync('npm ci --no-audit --no-fund', { cwd: peersDir, stdio: ['ignore', 2, 2] });
  return (await import(`./peers/${name}.ts`)).open as (location: string, ...more: unknown[]) => Promise<Contender>;
}

/** An empty store of each kind. */
export async function embeddedStores(pragmas = DURABLE): Promise<Record<string, Contender>> {
  return {
    [OURS]: await vouchlog(),
    [RAW]: rawSqlite(newFile(), pragmas),
    Emmett: await (await peer('emmett'))(newFile(), pragmas),
    evtstore: await (await peer('evtstore'))(newFile(), pragmas),
    Hypercore: await (await peer('hypercore'))(tempDir()),
  };
}

export async function closeAll(stores: Record<string, Contender>) {
  for (const store of Object.values(stores)) await store.close();
}
