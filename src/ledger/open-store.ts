import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { messageOf, VouchlogError } from '../errors.ts';
import { requireKnownFormat } from './control.ts';
import { Damage } from './damage.ts';
import { homeOf } from './home.ts';
import { RememberedSeals } from './remembered-seals.ts';
import { openSqliteStore } from './sqlite/sqlite-store.ts';
import { selectFormat } from './statements.ts';
import { type Access, NotALedger, type Queries, type Store } from './store.ts';

export interface LedgerOptions {
  /** A file or a `postgres://` URL. Default: `VOUCHLOG_LEDGER`, then `.vouchlog/ledger.db`. */
  readonly location?: string;
  /** The only trusted public key, or a file that holds it. Default: `VOUCHLOG_TRUSTED_KEY`, then your own keys. */
  readonly key?: string;
  /** A private key from `vouchlog key generate`. Default: `VOUCHLOG_SIGNING_KEY`, then the keys in `home`. */
  readonly signingKey?: string;
  /** The folder of keys and remembered seals. Default: `VOUCHLOG_HOME`, then the user's config folder. */
  readonly home?: string;
  /** How long to wait for another writer. Default: 30,000. */
  readonly lockTimeoutMs?: number;
}

const DEFAULT_LOCATION = join('.vouchlog', 'ledger.db');

export function locationOf(options: LedgerOptions): string {
  const location = options.location ?? process.env.VOUCHLOG_LEDGER ?? DEFAULT_LOCATION;
  if (location.trim() === '' || location === ':memory:')
    throw new VouchlogError('invalid-input', `The ledger's location is "${location}". Give the path of a file.`);
  return location;
}

/** Also what was only meant as a URL: taken for a path, it would put its password in messages and file names. */
function isServerLocation(location: string): boolean {
  return /^\s*(?:jdbc:)?postgres(?:ql)?:|postgres(?:ql)?:\/\/|(?:^|\s)(?:host|dbname|password)=/i.test(location);
}

export async function openStore(options: LedgerOptions, access: Access): Promise<Store> {
  const location = locationOf(options);
  const storeOptions = { access, lockTimeoutMs: options.lockTimeoutMs ?? 30_000 };
  if (isServerLocation(location)) {
    const [{ addressOf }, { PostgresStore }] = await Promise.all([
      import('./postgres/address.ts'),
      import('./postgres/postgres-store.ts'),
    ]);
    return new PostgresStore(addressOf(location), storeOptions);
  }
  const scheme = /([a-z][a-z0-9+.-]+):\/\//i.exec(location)?.[1];
  if (scheme) throw new VouchlogError('invalid-input', `A ledger cannot be kept at a ${scheme}:// address.`);
  const path = resolve(location);
  if (access === 'create' && path === resolve(DEFAULT_LOCATION)) keepOutOfGit(dirname(path));
  return openSqliteStore(path, storeOptions);
}

function keepOutOfGit(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
    const file = join(folder, '.gitignore');
    // A full disk or a crash may have left it empty.
    if (!statSync(file, { throwIfNoEntry: false })?.size) writeFileSync(file, '*\n');
  } catch (cause) {
    throw new VouchlogError('ledger-unavailable', `Cannot create the ledger: ${messageOf(cause)}.`, { cause });
  }
}

const OWN_TABLES = ['seal', 'tree_nodes', 'run_rows'];

/** True for a ledger, even one that has lost a table; false for an empty store. Anything else is refused. */
export async function holdsLedger(queries: Queries, location: string): Promise<boolean> {
  const tables = await queries.tableNames();
  if (tables.length === 0) return false;
  if (tables.includes('seal')) for (const [format] of await queries.select(selectFormat)) requireKnownFormat(format);
  if (OWN_TABLES.some((name) => tables.includes(name))) return true;
  throw new NotALedger(location);
}

/** Opens a store that holds a ledger already. */
export async function openExistingStore(options: LedgerOptions, access: 'read' | 'write'): Promise<Store> {
  const store = await openStore(options, access);
  return closeOnFailure(store, async () => {
    if (await holdsLedger(store, store.location)) return store;
    if (new RememberedSeals(homeOf(options.home), store.location).recall().size > 0)
      throw new Damage(`${store.location} is empty, but events were recorded there.`);
    throw new VouchlogError('ledger-unavailable', `${store.location} is empty: nothing has been recorded there.`);
  });
}

export async function closeOnFailure<T>(store: Store, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    await store.close();
    throw error;
  }
}
