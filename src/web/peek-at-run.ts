import { foldRun, type LoadedRun } from '../ledger/load-run.ts';
import type { ListedRun } from '../ledger/run-rows.ts';
import type { SealedView } from '../ledger/sealed-view.ts';
import { RUN_PREFIX } from '../ledger/streams.ts';
import { rowOf } from '../run/run-row.ts';

/**
 * A run's events, proven against the seal, in a time that does not grow with the ledger. Unlike `loadRun` it does not
 * scan for events that the index hides, so it proves neither absence nor that an open run is whole; verification does.
 */
export async function peekAtRun(view: SealedView, run: string): Promise<LoadedRun | undefined> {
  const events = await view.stream(RUN_PREFIX + run);
  return events.length > 0 ? foldRun(view, events) : undefined;
}

/** The row that the projection should hold. */
export function listedRow({ state, events }: LoadedRun): ListedRun {
  return { ...rowOf(state), seq: events[0]?.seq ?? 0 };
}
