import { setTimeout as sleep } from 'node:timers/promises';
import { VouchlogError } from '../errors.ts';
import { Keyring } from './keyring.ts';
import { decodeLeaf, type StoredEvent } from './leaf.ts';
import { type LedgerOptions, openExistingStore } from './open-store.ts';
import { RememberedSeals } from './remembered-seals.ts';
import { type ListedRun, type RunRowQuery, selectRunRows } from './run-rows.ts';
import type { SealedSource } from './sealed-view.ts';
import { selectLeavesFrom, selectStream } from './statements.ts';
import type { Store } from './store.ts';
import { StoredView } from './stored-view.ts';

export interface ReadAllOptions {
  /** The first seq. Default: 0. */
  readonly from?: number;
}

export interface SubscribeOptions extends ReadAllOptions {
  /** Ends the subscription, without an error. So does closing the ledger. */
  readonly signal?: AbortSignal;
}

const PAGE = 512;
const POLL_MS = 50;

/** Reads a ledger. Only `view` proves what it returns; the other reads are as quick and as trusting as plain SQL. */
export class LedgerReader implements SealedSource {
  readonly location: string;
  readonly keyring: Keyring;
  readonly remembered: RememberedSeals;
  readonly #store: Store;
  #closed = false;

  constructor(store: Store, keyring: Keyring) {
    this.location = store.location;
    this.keyring = keyring;
    this.remembered = new RememberedSeals(keyring.home, store.location);
    this.#store = store;
  }

  get store(): Store {
    if (this.#closed) throw new VouchlogError('ledger-unavailable', `The ledger ${this.location} has been closed.`);
    return this.#store;
  }

  async view(): Promise<StoredView> {
    const view = await StoredView.open(this.store, this.remembered.recall());
    this.keyring.requireTrust(view.control.keys);
    return view;
  }

  async readStream(stream: string): Promise<StoredEvent[]> {
    return (await this.store.select(selectStream, stream)).map((row) => decodeLeaf(row[0], row[1]));
  }

  /** The same events as `readAll`, in batches that are never empty. */
  async *readBatches({ from = 0 }: ReadAllOptions = {}): AsyncGenerator<StoredEvent[]> {
    for (let next = from, more = true; more; ) {
      const rows = await this.store.select(selectLeavesFrom, next, PAGE);
      const last = rows.at(-1);
      if (!last) return;
      next = last[0] + 1;
      more = rows.length === PAGE;
      yield rows.map((row) => decodeLeaf(row[0], row[1]));
    }
  }

  async *readAll(options: ReadAllOptions = {}): AsyncGenerator<StoredEvent> {
    for await (const events of this.readBatches(options)) for (const event of events) yield event;
  }

  /** Every event from `from` on, then each new one from any writer, in order and with none skipped. */
  async *subscribe({ from = 0, signal }: SubscribeOptions = {}): AsyncGenerator<StoredEvent> {
    const ended = (): boolean => this.#closed || signal?.aborted === true;
    for (let next = from; !ended(); await sleep(POLL_MS)) {
      for await (const event of this.readAll({ from: next })) {
        next = event.seq + 1;
        yield event;
        if (ended()) return;
      }
    }
  }

  runRows(query: RunRowQuery): Promise<ListedRun[]> {
    return selectRunRows(this.store, query);
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    await this.#store.close();
  }
}

/** Never creates or changes anything, and needs no private key. */
export async function openForReading(options: LedgerOptions = {}): Promise<LedgerReader> {
  const keyring = new Keyring(options);
  return new LedgerReader(await openExistingStore(options, 'read'), keyring);
}
