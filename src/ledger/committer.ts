import { setImmediate as nextTurn } from 'node:timers/promises';
import { hasCode, messageOf, VouchlogError } from '../errors.ts';
import type { Seal } from '../proof/seal.ts';
import type { Circumstances } from '../run/run-state.ts';
import { circumstancesAt, Group, type Head, lookUp, type Request } from './group.ts';
import type { Keyring } from './keyring.ts';
import type { RememberedSeals } from './remembered-seals.ts';
import { type LedgerRow, selectLeaf } from './statements.ts';
import { ConnectionLost, type Store, type Transaction } from './store.ts';
import { StoredView } from './stored-view.ts';

interface Waiting {
  readonly request: Request<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** One pass over a group, whose results count only once its transaction is known to have committed. */
interface Pass {
  readonly results: readonly PromiseSettledResult<unknown>[];
  readonly written?: { readonly seal: Seal; readonly lastEvent: LedgerRow };
}

const MAX_GROUP = 4096;
const MAX_PASSES = 8;
const REMEMBER_EVERY_MS = 1000;

/** Group commit: whatever is asked for in one turn of the event loop, or during one commit, is written together. */
export class Committer {
  readonly #store: Store;
  readonly #keyring: Keyring;
  readonly #remembered: RememberedSeals;
  readonly #queue: Waiting[] = [];
  #draining: Promise<void> | undefined;
  #head: Head | undefined;
  /** The newest seal that this writer has checked or committed. The store must always extend it. */
  #newest: Seal | undefined;
  #unremembered: Seal | undefined;
  #pause: NodeJS.Timeout | undefined;
  #warned = false;

  constructor(store: Store, keyring: Keyring, remembered: RememberedSeals) {
    this.#store = store;
    this.#keyring = keyring;
    this.#remembered = remembered;
  }

  submit<Result>(request: Request<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ request, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  /** What a write would find now. It takes the lock only if another writer may have revoked something. */
  async circumstances(): Promise<Circumstances> {
    if (this.#head && this.#store.isUndisturbed?.()) return circumstancesAt(this.#head);
    return this.submit({ streams: [], apply: ({ now }) => now });
  }

  async #drain(): Promise<void> {
    while (this.#queue.length > 0) {
      await nextTurn();
      await this.#settle(this.#queue.splice(0, MAX_GROUP));
    }
    this.#draining = undefined;
  }

  async #settle(waiting: readonly Waiting[]): Promise<void> {
    try {
      const { results, written } = await this.#commit(waiting.map(({ request }) => request));
      if (written) this.#committed(written.seal);
      results.forEach((result, index) => {
        if (result.status === 'fulfilled') waiting[index]?.resolve(result.value);
        else waiting[index]?.reject(result.reason);
      });
    } catch (error) {
      // A value that the store cannot hold must fail alone, not with its group.
      if (waiting.length > 1 && hasCode(error, 'invalid-input')) for (const one of waiting) await this.#settle([one]);
      else for (const { reject } of waiting) reject(error);
    }
  }

  async #commit(requests: readonly Request<unknown>[]): Promise<Pass> {
    let inDoubt: Pass | undefined;
    for (let passes = 1; ; passes++) {
      try {
        return await this.#store.write(async (transaction) => {
          const known = transaction.undisturbed === true ? this.#head?.versions : undefined;
          const found = await lookUp(transaction, requests, known);
          const head = this.#head && (await transaction.undisturbed) ? this.#head : await this.#checkHead(transaction);
          if (inDoubt && (await wasCommitted(transaction, inDoubt))) return inDoubt;
          inDoubt = await writeGroup(transaction, new Group(head, found), requests);
          return inDoubt;
        });
      } catch (error) {
        this.#head = undefined;
        if (error instanceof ConnectionLost && passes < MAX_PASSES) continue;
        if (passes === 1) throw error;
        const doubt = inDoubt?.written ? ' The last events may or may not have been recorded.' : '';
        const code = error instanceof VouchlogError ? error.code : 'ledger-unavailable';
        throw new VouchlogError(code, `${messageOf(error)}${doubt}`, { cause: error });
      }
    }
  }

  /** Someone else has written. The right edge is checked against the seal, so a tampered state is never signed. */
  async #checkHead(transaction: Transaction): Promise<Head> {
    const known = this.#head;
    const view = await StoredView.open(transaction, known ? new Map() : this.#remembered.recall(), known?.control);
    const [, frontier] = await Promise.all([view.requireExtends(this.#newest), view.tree.rightEdge()]);
    const { control } = view;
    const sameKey = known?.signer.verifier.text === control.key.text;
    const signer = sameKey ? known.signer : this.#keyring.signerFor(control.key);
    if (!sameKey) this.#keyring.requireTrust(control.keys);
    this.#newest = view.seal;
    this.#head = { frontier, control, signer };
    return this.#head;
  }

  #committed(seal: Seal): void {
    if (seal.size > (this.#newest?.size ?? 0)) this.#newest = seal;
    this.#unremembered = seal;
    if (!this.#pause) this.#remember();
  }

  #remember(): void {
    const seal = this.#unremembered;
    this.#unremembered = undefined;
    this.#pause = seal && setTimeout(() => this.#remember(), REMEMBER_EVERY_MS).unref();
    try {
      if (seal) this.#remembered.remember(seal);
    } catch (error) {
      // The events are durable already, so this must not fail the call that wrote them.
      if (!this.#warned)
        process.emitWarning(`vouchlog cannot remember its seal, so it will not notice a rollback: ${messageOf(error)}`);
      this.#warned = true;
    }
  }

  async close(): Promise<void> {
    while (this.#draining) await this.#draining;
    clearTimeout(this.#pause);
    this.#remember();
    clearTimeout(this.#pause);
  }
}

async function writeGroup(
  transaction: Transaction,
  group: Group,
  requests: readonly Request<unknown>[],
): Promise<Pass> {
  const results = requests.map((request): PromiseSettledResult<unknown> => {
    try {
      return { status: 'fulfilled', value: request.apply(group) };
    } catch (reason) {
      return { status: 'rejected', reason };
    }
  });
  const lastEvent = group.events.at(-1);
  return { results, written: lastEvent && { seal: await group.write(transaction), lastEvent } };
}

/** Each event has a random id, so its leaf is in the ledger only if that very transaction committed. */
async function wasCommitted(transaction: Transaction, { written }: Pass): Promise<boolean> {
  if (!written) return false;
  const [seq, , , , body] = written.lastEvent;
  return (await transaction.select(selectLeaf, seq))[0]?.[1] === body;
}
