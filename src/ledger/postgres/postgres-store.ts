import { postgresFlavour } from '../../../migrations/postgres-flavour.ts';
import { parseSeal } from '../../proof/seal.ts';
import { sha256 } from '../../proof/sha256.ts';
import { selectSeal } from '../statements.ts';
import { ConnectionLost, type Store, type StoreOptions, type Transaction } from '../store.ts';
import { type Address, inSchema } from './address.ts';
import { type Command, prepared } from './commands.ts';
import type { Settings } from './connect.ts';
import { ServerQueries } from './server-queries.ts';
import { ServerTransaction } from './server-transaction.ts';
import { Reconnecting, type Session, UNHURRIED } from './session.ts';

// Each statement must see what was committed while this transaction waited for the lock.
const BEGIN = 'begin isolation level read committed';
const BEGIN_SNAPSHOT = 'begin isolation level repeatable read, read only';
const READ_ATTEMPTS = 4;
const MAX_REWRITTEN_BYTES = 256 * 2 ** 20;

const SETTINGS: Settings = {
  statement_timeout: '0',
  // A host that freezes or vanishes while it holds the lock loses it before the others stop waiting.
  idle_in_transaction_session_timeout: '20s',
  // A plan that is made, and kept, while the tables are tiny must still suit them a million events later.
  enable_seqscan: 'off',
};
const READ_ONLY: Settings = { default_transaction_read_only: 'on' };
// Left to choose, the server plans each look-up over an array anew, while the write lock is held.
const WRITING: Settings = { plan_cache_mode: 'force_generic_plan' };

export class PostgresStore extends ServerQueries implements Store {
  readonly flavour = postgresFlavour;
  readonly location: string;
  readonly address: Address;
  readonly #options: StoreOptions;
  readonly #server = { answeredBefore: false };
  readonly #lock: Command;
  /** Apart from the writer, so that a read never sees a transaction that is still open. */
  readonly #reader: Reconnecting;
  readonly #writer: Reconnecting;
  #mayCreate: boolean;
  #lastNote: string | undefined;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(address: Address, options: StoreOptions) {
    super(address.schema);
    this.address = address;
    this.location = address.location;
    this.#options = options;
    this.#mayCreate = options.access === 'create';
    // An advisory lock, because racing creators must queue before there is a table to lock.
    const key = Number.parseInt(sha256(`vouchlog ${address.schema}`).slice(0, 12), 16);
    this.#lock = prepared('select pg_advisory_xact_lock($1)', [key]);
    this.#reader = this.#connection(READ_ONLY);
    this.#writer = this.#connection(options.access === 'read' ? READ_ONLY : WRITING);
  }

  #connection(settings: Settings): Reconnecting {
    const waitMs = this.#options.lockTimeoutMs;
    const lockTimeout = String(Math.min(Math.max(1, Math.ceil(waitMs)), UNHURRIED));
    return new Reconnecting(
      this.address,
      { ...SETTINGS, lock_timeout: lockTimeout, ...settings },
      waitMs,
      this.#server,
    );
  }

  async send<Row>(command: Command, timeoutMs?: number): Promise<Row[]> {
    for (let attempts = 1; ; attempts++) {
      try {
        return await (await this.#reader.session()).send(command, timeoutMs);
      } catch (error) {
        if (!(error instanceof ConnectionLost) || attempts === READ_ATTEMPTS) throw error;
      }
    }
  }

  write<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    return this.#write(work);
  }

  #write<T>(work: (transaction: ServerTransaction) => Promise<T>): Promise<T> {
    return this.#inTurn(async (session) => {
      const lastNote = this.#lastNote;
      this.#lastNote = undefined;
      const transaction = new ServerTransaction(session, this.schema);
      const result = await transaction.run(BEGIN, async () => {
        await this.#takeLock(transaction, lastNote);
        return work(transaction);
      });
      this.#mayCreate = false;
      this.#lastNote = transaction.note ?? ((await transaction.undisturbed) ? lastNote : undefined);
      return result;
    });
  }

  /** In one round trip with BEGIN, the look at whether anyone else has sealed since `lastNote`, and the first reads. */
  async #takeLock(transaction: ServerTransaction, lastNote: string | undefined): Promise<void> {
    if (this.#mayCreate || lastNote === undefined) {
      await transaction.send(this.#lock);
      if (this.#mayCreate) await this.#createSchema(transaction);
      return;
    }
    transaction.post(this.#lock);
    transaction.undisturbed = transaction.select(selectSeal).then(
      ([row, ...more]) => row?.[1] === lastNote && more.length === 0 && parseSeal(lastNote)?.size === (row[2] ?? 0) + 1,
      // The transaction keeps the failure, and throws it at its next read or at the commit.
      () => false,
    );
  }

  /** Looks first, because even `create schema if not exists` needs a privilege that a writer lacks. */
  async #createSchema(transaction: ServerTransaction): Promise<void> {
    const found = await transaction.send({
      text: 'select from pg_namespace where nspname = $1',
      values: [this.schema],
    });
    if (found.length === 0) await transaction.send({ text: `create schema "${this.schema}"` });
  }

  #inTurn<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const result = this.#turn.then(async () => work(await this.#writer.session()));
    this.#turn = result.catch(() => {});
    return result;
  }

  /**
   * Only a rewrite takes erased bytes out of the table's files, and it stops every writer while it runs, so a large
   * table is only vacuumed. The server skips both for a role that does not own the table.
   */
  purge(): Promise<void> {
    return this.#inTurn(async (session) => {
      const [[bytes] = [0]] = await session.send<[number]>({ text: "select pg_total_relation_size('contents')" });
      await session.send({ text: `vacuum (full ${bytes <= MAX_REWRITTEN_BYTES}) contents` }, UNHURRIED);
    });
  }

  /** On a connection of its own, so that a long read holds up neither this store's reads nor its writes. */
  async snapshot<T>(work: (transaction: ServerTransaction) => Promise<T>): Promise<T> {
    const connection = this.#connection({ ...READ_ONLY, idle_in_transaction_session_timeout: '0' });
    try {
      const transaction = new ServerTransaction(await connection.session(), this.schema);
      return await transaction.run(BEGIN_SNAPSHOT, () => work(transaction));
    } finally {
      await connection.close();
    }
  }

  async checkSchema(): Promise<string[]> {
    return this.snapshot((await import('./schema.ts')).describeDifferences);
  }

  async checkStorage(): Promise<string[]> {
    return this.snapshot((await import('./check-indexes.ts')).checkIndexes);
  }

  async restoreSchema(): Promise<void> {
    await this.#write((await import('./schema.ts')).restore);
  }

  async supersede(label: string, fill: (successor: Store) => Promise<void>): Promise<string> {
    const { swapIn } = await import('./swap-in.ts');
    const { schema } = this;
    // The server cuts a name at 63 bytes.
    const aside = `${schema.slice(0, 55 - label.length)}_${label}`;
    const draft = `${aside}_draft`;
    const successor = new PostgresStore(inSchema(this.address, draft), { ...this.#options, access: 'create' });
    try {
      await fill(successor).finally(() => successor.close());
      await this.#write((transaction) => swapIn(transaction, { draft, schema, aside }));
    } finally {
      await this.#inTurn((session) => session.send({ text: `drop schema if exists "${draft}" cascade` }));
    }
    return inSchema(this.address, aside).location;
  }

  async close(): Promise<void> {
    await this.#turn;
    await Promise.all([this.#reader.close(), this.#writer.close()]);
  }
}
