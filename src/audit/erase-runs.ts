import { VouchlogError } from '../errors.ts';
import { type Justification, justified } from '../ledger/justification.ts';
import type { Erased, Ledger } from '../ledger/ledger.ts';
import { readErasures } from '../ledger/read-run.ts';
import { checkFilter } from './runs/check-filter.ts';
import { selectsAll } from './runs/run-filter.ts';
import { type RunSelection, selectRuns } from './runs/select-runs.ts';

export interface ErasedRun extends Erased {
  /** False if the run can go on, and so retain new content. */
  readonly final: boolean;
}

/**
 * Removes the retained content of the selected runs. A filter passes over runs that hold none, so that a nightly
 * `until` records each erasure once; a run that is named is always recorded.
 */
export async function eraseRuns(ledger: Ledger, selection: RunSelection, why: Justification): Promise<ErasedRun[]> {
  const justification = justified(why);
  const named = !!selection.runs?.length;
  if (!named && selectsAll(await checkFilter(selection.filter))) {
    throw new VouchlogError('invalid-input', 'Name a run or give a filter, such as --until. Nothing was erased.');
  }
  const view = await ledger.view();
  const final = new Map<string, boolean>();
  for await (const { state, receipt } of selectRuns(view, selection)) {
    const newest = state.retained.at(-1)?.version;
    const holdsContent = newest && newest > ((await readErasures(view, state.run)).at(-1)?.throughVersion ?? 0);
    if (named || holdsContent) final.set(state.run, receipt.final);
  }
  const erased = await ledger.erase([...final.keys()], justification);
  return erased.map((each) => ({ ...each, final: final.get(each.run) === true }));
}
