import { loadRun } from '../../ledger/load-run.ts';
import type { SealedSource } from '../../ledger/sealed-view.ts';
import { type ControlChange, changedControls, controlsOf } from '../../run/controls.ts';
import type { Receipt } from '../../run/receipt-schema.ts';

export type ComparedRun = Pick<Receipt, 'run' | 'outcome' | 'binding'>;

export interface RunDiff {
  readonly before: ComparedRun;
  readonly after: ComparedRun;
  readonly changed: readonly ControlChange[];
}

/** Which controls differ between two runs. A run with no `binding` stopped before all of its controls were recorded. */
export async function diffRuns(ledger: SealedSource, first: string, second: string): Promise<RunDiff> {
  const view = await ledger.view();
  const [before, after] = [await loadRun(view, first), await loadRun(view, second)];
  const named = ({ run, outcome, binding }: Receipt): ComparedRun => ({ run, outcome, binding });
  return {
    before: named(before.receipt),
    after: named(after.receipt),
    changed: changedControls(controlsOf(before.state), controlsOf(after.state)),
  };
}
