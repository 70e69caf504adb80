import { VouchlogError } from '../../errors.ts';
import type { LedgerReader } from '../../ledger/ledger-reader.ts';
import type { PostgresStore } from '../../ledger/postgres/postgres-store.ts';
import type { Store } from '../../ledger/store.ts';
import { sqliteEngine } from './query-sqlite.ts';

export type QueryRow = Readonly<Record<string, unknown>>;

export interface QueryResult {
  /** A name that occurs again gets `:1`, `:2` and so on. */
  readonly columns: readonly string[];
  /** Read them to the end, or leave the loop, to release the database. */
  readonly batches: AsyncIterable<QueryRow[]>;
}

/** Runs one statement so that it can change nothing, and gives its rows in batches. Bad SQL is `invalid-input`. */
export type QueryEngine = (sql: string) => Promise<{ columns: string[]; rows: AsyncIterable<unknown[][]> }>;

const COMMENT = /--[^\n]*|\/\*.*?(?:\*\/|$)/gs;
// SQLite carries out a pragma while it prepares it, so nothing else may get that far.
const READING = /^\s*(?:explain\s+(?:query\s+plan\s+)?)?(?:select|with|values)\b/i;

/** Plain SQL on the tables and views, as they are stored: `verify` is what vouches for them. */
export async function query(ledger: LedgerReader, sql: string): Promise<QueryResult> {
  if (!READING.test(sql.replace(COMMENT, ' ')))
    throw new VouchlogError('invalid-input', 'A query only reads: give one SELECT, WITH or VALUES statement.');
  const { columns: names, rows } = await (await engineFor(ledger.store))(sql);
  const columns = distinct(names);
  async function* batches(): AsyncGenerator<QueryRow[]> {
    for await (const batch of rows)
      yield batch.map((row) => Object.fromEntries(columns.map((name, index) => [name, carried(row[index])])));
  }
  return { columns, batches: batches() };
}

async function engineFor(store: Store): Promise<QueryEngine> {
  if (store.flavour.name === 'sqlite') return sqliteEngine(store);
  const { queryPostgres } = await import('./query-postgres.ts');
  return (sql) => queryPostgres(store as PostgresStore, sql, /^\s*explain\b/i.test(sql.replace(COMMENT, ' ')));
}

function distinct(names: readonly string[]): string[] {
  const taken = new Set<string>();
  for (const name of names) {
    let free = name;
    for (let copy = 1; taken.has(free); copy++) free = `${name}:${copy}`;
    taken.add(free);
  }
  return [...taken];
}

/** What JSON cannot carry exactly becomes text. */
function carried(value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
  return Buffer.isBuffer(value) ? value.toString('hex') : value;
}
