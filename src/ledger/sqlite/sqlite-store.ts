import { existsSync, mkdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sqliteFlavour } from '../../../migrations/sqlite-flavour.ts';
import { messageOf, VouchlogError } from '../../errors.ts';
import { verbatim } from '../statements.ts';
import type { Queries, Statement, Store, StoreOptions, Transaction } from '../store.ts';
import { Connection } from './connection.ts';
import { openDatabase } from './database.ts';
import { abandon, enterWal, leaveWal, lengthenWal } from './journal.ts';
import { isBusy, storeError } from './store-error.ts';

const BULK_ROWS = 32;

export function openSqliteStore(path: string, options: StoreOptions): Store {
  try {
    if (options.access === 'create' && !existsSync(path)) {
      mkdirSync(dirname(path), { recursive: true });
      openDatabase(path).close();
    }
    if (!statSync(path).isFile()) throw new Error('it is not a file');
    return new SqliteStore(realpathSync.native(path), options);
  } catch (cause) {
    if (cause instanceof VouchlogError) throw cause;
    const message =
      options.access !== 'create' && (cause as NodeJS.ErrnoException).code === 'ENOENT'
        ? `There is no ledger at ${path}. Name one with --ledger or VOUCHLOG_LEDGER, or record something first.`
        : `Cannot open the ledger ${path}: ${messageOf(cause)}.`;
    throw new VouchlogError('ledger-unavailable', message, { cause });
  }
}

class SqliteStore implements Store {
  readonly flavour = sqliteFlavour;
  readonly location: string;
  readonly #options: StoreOptions;
  /** Apart from the writer, so that a read never sees a transaction that is still open. */
  readonly #reader: Connection;
  readonly #inode: number;
  #writer: Connection | undefined;
  #inWal = false;
  #writesInBulk = false;
  #dataVersion: unknown;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(location: string, options: StoreOptions) {
    this.location = location;
    this.#options = options;
    this.#reader = new Connection(openDatabase(location, { readonly: true, timeout: options.lockTimeoutMs }));
    this.#inode = statSync(location).ino;
  }

  select<P extends readonly unknown[], Row>(statement: Statement<P, Row>, ...parameters: P): Promise<Row[]> {
    return this.#reader.select(statement, ...parameters);
  }

  selectEach<Key extends string | number, Row>(statement: Statement<[Key], Row>, keys: readonly Key[]): Promise<Row[]> {
    return this.#reader.selectEach(statement, keys);
  }

  tableNames(): Promise<string[]> {
    return this.#reader.tableNames();
  }

  write<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    return this.#transact(work);
  }

  isUndisturbed(): boolean {
    try {
      return this.#dataVersion !== undefined && this.#writer?.run('pragma data_version') === this.#dataVersion;
    } catch {
      // Such as a lock held for a moment. A write waits for that, and reports anything worse.
      return false;
    }
  }

  #transact<T>(work: (writer: Connection) => Promise<T>): Promise<T> {
    return this.#inTurn(async (writer) => {
      if (!this.#writesInBulk && writer.largestInsert >= BULK_ROWS) {
        this.#writesInBulk = true;
        lengthenWal(writer.db);
      }
      await this.#patiently(() => {
        this.#inWal ||= enterWal(writer.db);
        return this.#inWal && Boolean(writer.run('begin immediate'));
      });
      try {
        const dataVersion = writer.run('pragma data_version');
        writer.undisturbed = dataVersion === this.#dataVersion;
        this.#dataVersion = undefined;
        const result = await work(writer);
        writer.run('commit');
        this.#dataVersion = dataVersion;
        return result;
      } finally {
        if (writer.db.inTransaction) writer.run('rollback');
      }
    });
  }

  #isInPlace(): boolean {
    return statSync(this.location, { throwIfNoEntry: false })?.ino === this.#inode;
  }

  /** In WAL mode SQLite goes on writing to a file that has lost its name, and all of that is gone at the close. */
  #requireInPlace(): void {
    if (this.#isInPlace()) return;
    throw new VouchlogError(
      'ledger-unavailable',
      `The ledger ${this.location} was deleted, moved or replaced while it was open, so nothing more is recorded. Start again.`,
    );
  }

  #inTurn<T>(work: (writer: Connection) => Promise<T>): Promise<T> {
    const result = this.#turn.then(async () => {
      try {
        this.#requireInPlace();
        const readonly = this.#options.access === 'read';
        this.#writer ??= new Connection(openDatabase(this.location, { readonly, fileMustExist: true, timeout: 0 }));
        return await work(this.#writer);
      } catch (error) {
        throw storeError(error, this.location);
      }
    });
    this.#turn = result.catch(() => {});
    return result;
  }

  /** SQLite's own busy handler would stop the event loop, and with it every deadline and every other request. */
  async #patiently(attempt: () => boolean): Promise<void> {
    const deadline = performance.now() + this.#options.lockTimeoutMs;
    for (;;) {
      try {
        if (attempt()) return;
      } catch (error) {
        if (!isBusy(error)) throw error;
      }
      if (performance.now() > deadline) {
        const waited = `${this.#options.lockTimeoutMs / 1000} s`;
        throw new VouchlogError(
          'ledger-unavailable',
          `The ledger ${this.location} stayed locked for ${waited}. Try again when the program that holds it has ended.`,
        );
      }
      await sleep(1 + Math.random() * 4);
    }
  }

  async snapshot<T>(work: (queries: Queries) => Promise<T>): Promise<T> {
    const timeout = this.#options.lockTimeoutMs;
    const reader = new Connection(openDatabase(this.location, { readonly: true, timeout }));
    try {
      reader.run('begin');
      return await work(reader);
    } finally {
      reader.db.close();
    }
  }

  purge(): Promise<void> {
    return this.#inTurn((writer) => this.#patiently(() => writer.run('pragma wal_checkpoint(truncate)') === 0));
  }

  async checkSchema(): Promise<string[]> {
    const { describeDifferences, expectedSchema } = await import('./schema.ts');
    return describeDifferences(this.#reader.db, await expectedSchema());
  }

  async checkStorage(): Promise<string[]> {
    const lines = await this.select(verbatim<[string]>('pragma integrity_check(20)'));
    return lines.flatMap(([line]) => (line === 'ok' ? [] : [`SQLite reports: ${line}.`]));
  }

  async restoreSchema(): Promise<void> {
    const { expectedSchema, restore } = await import('./schema.ts');
    const schema = await expectedSchema();
    await this.#transact(async ({ db }) => restore(db, schema));
  }

  async copyToFile(path: string): Promise<void> {
    try {
      this.#reader.db.prepare('vacuum into ?').run(path);
    } catch (error) {
      throw storeError(error, this.location);
    }
  }

  async supersede(label: string, fill: (successor: Store) => Promise<void>): Promise<string> {
    const { swapIn } = await import('./swap-in.ts');
    const draft = `${this.location}.${label}.partial`;
    try {
      const successor = openSqliteStore(draft, { ...this.#options, access: 'create' });
      await fill(successor).finally(() => successor.close());
      await this.close();
      return swapIn(draft, this.location, label);
    } finally {
      rmSync(draft, { force: true });
    }
  }

  async close(): Promise<void> {
    await this.#turn;
    this.#reader.db.close();
    if (!this.#writer?.db.open) return;
    if (!this.#inWal) this.#writer.db.close();
    else if (this.#isInPlace()) leaveWal(this.#writer.db);
    else abandon(this.#writer.db);
  }
}
