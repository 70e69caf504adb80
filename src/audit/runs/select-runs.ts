import type { SealedEvent } from '../../ledger/leaf.ts';
import { foldRun, type LoadedRun, loadRun } from '../../ledger/load-run.ts';
import type { SealedView } from '../../ledger/sealed-view.ts';
import { RUN_PREFIX } from '../../ledger/streams.ts';
import { step } from '../../run/fold.ts';
import { rowOf } from '../../run/run-row.ts';
import { checkFilter } from './check-filter.ts';
import { admitsOpening, admitsRow, type CheckedFilter, type RunFilter } from './run-filter.ts';

export interface RunSelection {
  /** Ids, unique prefixes or `latest`, which is the newest run that meets the filter. Default: every run. */
  readonly runs?: readonly string[] | undefined;
  readonly filter?: RunFilter | undefined;
}

/**
 * The selected runs, each authenticated, whole and within the rules. Named runs come in the order given, and the
 * others newest first. No projection or index has a say in which runs meet a filter.
 */
export async function* selectRuns(view: SealedView, selection: RunSelection = {}): AsyncGenerator<LoadedRun> {
  const filter = await checkFilter(selection.filter);
  if (!selection.runs?.length) return yield* scanRuns(view, filter);
  const seen = new Set<string>();
  for (const reference of selection.runs) {
    const run = reference === 'latest' ? (await scanRuns(view, filter).next()).value : await loadRun(view, reference);
    if (!run || seen.has(run.state.run)) continue;
    seen.add(run.state.run);
    if (admitsRow(filter, rowOf(run.state))) yield run;
  }
}

/** Read backwards, a run is whole at its first event, closed or not, so only runs that overlap are ever in memory. */
async function* scanRuns(view: SealedView, filter: CheckedFilter): AsyncGenerator<LoadedRun, undefined> {
  const tails = new Map<string, SealedEvent[]>();
  for await (const events of view.scan({ streamPrefix: RUN_PREFIX, newestFirst: true })) {
    for (const event of events) {
      const tail = tails.get(event.stream) ?? [];
      tail.push(event);
      if (event.version !== 1) {
        if (tail.length === 1) tails.set(event.stream, tail);
        continue;
      }
      tails.delete(event.stream);
      const opened = step(null, event, () => undefined);
      if (!admitsOpening(filter, opened)) continue;
      const run = foldRun(view, tail.reverse());
      if (admitsRow(filter, rowOf(run.state))) yield run;
    }
  }
  // Whatever is left has no first event, which the rulebook refuses.
  for (const tail of tails.values()) foldRun(view, tail.reverse());
}
