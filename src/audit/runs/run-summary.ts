import type { LoadedRun } from '../../ledger/load-run.ts';
import { type RunRow, rowOf } from '../../run/run-row.ts';

/** A run under the column names of the `runs` view. */
export type RunSummary = Omit<RunRow, 'labels'> & {
  readonly labels: Readonly<Record<string, string>>;
  readonly seq: number;
};

export function summaryOf({ state, events }: LoadedRun): RunSummary {
  return { ...rowOf(state), labels: state.labels, seq: events[0]?.seq as number };
}
