import { loadRun } from '../../ledger/load-run.ts';
import { type Erasure, readErasures } from '../../ledger/read-run.ts';
import type { SealedSource } from '../../ledger/sealed-view.ts';
import { narrate } from '../../run/narrate.ts';
import type { Receipt } from '../../run/receipt-schema.ts';
import { type Rebuilding, type RebuildOptions, rebuildRequests } from './rebuild-requests.ts';
import { type Rechecked, recheckContent } from './recheck-content.ts';

export interface ReplayStep {
  readonly version: number;
  readonly seq: number;
  readonly type: string;
  readonly text: string;
}

export interface Replay {
  /** False if the given files are not those that the run saw. A history that breaks the rules throws instead. */
  readonly ok: boolean;
  readonly run: string;
  readonly outcome: Receipt['outcome'];
  readonly steps: readonly ReplayStep[];
  readonly requests: Rebuilding;
  readonly retained: Rechecked;
  readonly erasures: readonly Erasure[];
  readonly receipt: Receipt;
}

/** Derives a run again, event by event and with no model, and then as much of its requests and verdicts as is at hand. */
export async function replay(ledger: SealedSource, reference: string, options: RebuildOptions = {}): Promise<Replay> {
  const view = await ledger.view();
  const run = await loadRun(view, reference);
  const { receipt } = run;
  const requests = await rebuildRequests(view, run, options);
  return {
    ok: requests.changed.length === 0,
    run: receipt.run,
    outcome: receipt.outcome,
    steps: run.events.map((event) => ({
      version: event.version,
      seq: event.seq,
      type: event.type,
      text: narrate(event),
    })),
    requests,
    retained: await recheckContent(view, run),
    erasures: await readErasures(view, receipt.run),
    receipt,
  };
}
