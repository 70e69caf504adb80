import type { Compilable, Kysely } from 'kysely';
import type { Flavour } from '../../migrations/flavour.ts';
import { VouchlogError } from '../errors.ts';

// biome-ignore lint/suspicious/noExplicitAny: rows are read by position, and each statement declares their type
export type Builder = Kysely<any>;

/**
 * SQL that a store compiles once and keeps prepared. Parameters replace the statement's values in order; given none,
 * it runs with its own. A row is an array, with integers as numbers and bytes as Buffers.
 */
export interface Statement<Parameters extends readonly unknown[] = [], Row = never> {
  (db: Builder): Compilable;
  readonly types?: readonly [Parameters, Row];
}

export interface Insertion<Row extends readonly unknown[]> {
  readonly table: string;
  readonly columns: readonly string[];
  /** An `on conflict` clause that both dialects read. */
  readonly onConflict?: string;
  readonly types?: Row;
}

export interface Queries {
  select<P extends readonly unknown[], Row>(statement: Statement<P, Row>, ...parameters: P): Promise<Row[]>;
  /** The rows of a one-parameter statement for all the keys, in any order. A server answers in one round trip. */
  selectEach<Key extends string | number, Row>(statement: Statement<[Key], Row>, keys: readonly Key[]): Promise<Row[]>;
  tableNames(): Promise<string[]>;
}

export interface Transaction extends Queries {
  /**
   * True only if no other writer has committed since this store's last commit. A server may still be waiting for the
   * lock: reads that are asked for before this is awaited run under it, in the same round trip.
   */
  readonly undisturbed: boolean | Promise<boolean>;
  execute<P extends readonly unknown[]>(statement: Statement<P>, ...parameters: P): Promise<void>;
  insert<Row extends readonly unknown[]>(insertion: Insertion<Row>, rows: readonly Row[]): Promise<void>;
}

/**
 * Tables and one write lock; every rule lives above it. Reads need no transaction, because a seal fixes a prefix that
 * never changes. Failures are `VouchlogError`s: `invalid-input` for a value that the store cannot hold.
 */
export interface Store extends Queries {
  /** The same text however the user spelled it, and never with a password. */
  readonly location: string;
  readonly flavour: Flavour;
  /** Runs `work` under the ledger's one write lock, and resolves once the commit is durable. Calls never overlap. */
  write<T>(work: (transaction: Transaction) => Promise<T>): Promise<T>;
  /** As a transaction's `undisturbed`, but without the lock. Only a store that can tell at once has it. */
  isUndisturbed?(): boolean;
  /** Runs `work` on the tables as they stood at one moment, while writers go on. */
  snapshot<T>(work: (queries: Queries) => Promise<T>): Promise<T>;
  /** Removes the traces of erased content from logs and free space, as far as this store can. */
  purge(): Promise<void>;
  /** One sentence for each table, index, trigger or view that is not as the migrations made it. */
  checkSchema(): Promise<string[]>;
  /** One sentence for each index that disagrees with its table, and for other damage below the rows. */
  checkStorage(): Promise<string[]>;
  /** Puts back the indexes, triggers and views, and rebuilds what the indexes hold. */
  restoreSchema(): Promise<void>;
  /** Writes the ledger, as of one moment, into an empty file. Only a store that is a SQLite file itself can. */
  copyToFile?(path: string): Promise<void>;
  /**
   * Lets `fill` start a ledger in an empty store, then puts that in this one's place in one step. The old ledger is
   * kept under a name that holds `label`, which is returned. Only `close` may follow.
   */
  supersede(label: string, fill: (successor: Store) => Promise<void>): Promise<string>;
  close(): Promise<void>;
}

/** `create` makes an empty store if there is none; `read` never changes anything. */
export type Access = 'read' | 'write' | 'create';

export interface StoreOptions {
  readonly access: Access;
  readonly lockTimeoutMs: number;
}

export class NotALedger extends VouchlogError {
  constructor(location: string, cause?: unknown) {
    const apart = location.startsWith('postgres://')
      ? ', or give the ledger a schema of its own with ?schema=NAME'
      : '';
    super('ledger-unavailable', `${location} is not a vouchlog ledger. Check --ledger${apart}.`, { cause });
  }
}

/** Thrown by `write` when it may or may not have committed. The ledger then writes again, and finds out which. */
export class ConnectionLost extends VouchlogError {
  constructor(message: string, options?: ErrorOptions) {
    super('ledger-unavailable', message, options);
  }
}
