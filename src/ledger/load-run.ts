import { fold, type RevokedAt } from '../run/fold.ts';
import { receiptOf } from '../run/receipt.ts';
import type { Receipt } from '../run/receipt-schema.ts';
import type { RunState } from '../run/run-state.ts';
import type { SealedEvent } from './leaf.ts';
import { readRun } from './read-run.ts';
import type { SealedSource, SealedView } from './sealed-view.ts';

/** A run that is authenticated, whole and within the rules. */
export interface LoadedRun {
  readonly events: readonly SealedEvent[];
  readonly state: RunState;
  readonly receipt: Receipt;
  readonly revokedAt: RevokedAt;
}

export async function loadRun(view: SealedView, reference: string): Promise<LoadedRun> {
  return foldRun(view, (await readRun(view, reference)).events);
}

/** For all the events of one run, which the caller has from the same view. */
export function foldRun({ control }: SealedView, events: readonly SealedEvent[]): LoadedRun {
  const revokedAt: RevokedAt = (id) => control.revocations.get(id)?.seq;
  const state = fold(events, revokedAt);
  let receipt: Receipt | undefined;
  return {
    events,
    state,
    revokedAt,
    // Its hashes take as long as the fold, and a list of runs needs none of them.
    get receipt(): Receipt {
      receipt ??= receiptOf(state, events.at(-1)?.leaf ?? '');
      return receipt;
    },
  };
}

/** The receipt of a run: an id, a unique prefix of one, or `latest`. */
export async function readReceipt(ledger: SealedSource, reference: string): Promise<Receipt> {
  return (await loadRun(await ledger.view(), reference)).receipt;
}
