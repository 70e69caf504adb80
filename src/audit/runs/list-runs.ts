import { Damage } from '../../ledger/damage.ts';
import type { SealedEvent } from '../../ledger/leaf.ts';
import type { LedgerReader } from '../../ledger/ledger-reader.ts';
import { foldRun, type LoadedRun } from '../../ledger/load-run.ts';
import type { ListedRun } from '../../ledger/run-rows.ts';
import type { SealedView } from '../../ledger/sealed-view.ts';
import { RUN_PREFIX } from '../../ledger/streams.ts';
import { rowOf } from '../../run/run-row.ts';
import { candidateRows } from './candidate-rows.ts';
import { checkFilter } from './check-filter.ts';
import { admitsRow, type RunFilter } from './run-filter.ts';

export interface PageOptions {
  readonly filter?: RunFilter | undefined;
  readonly limit: number;
  /** The `next` of the page before. */
  readonly before?: number | undefined;
}

export interface RunPage {
  /** Newest first. */
  readonly runs: readonly LoadedRun[];
  /** Set if older runs meet the filter. */
  readonly next: number | undefined;
  /** Runs that are not closed and lie too far back to show, within the time of a page, that no event continues them. */
  readonly unscanned: readonly string[];
}

const TAIL_BUDGET = 4096;

/**
 * A page that takes the same time however large the ledger is. The projection only proposes runs: each is derived
 * again from authenticated events. What a page cannot show is that no run is missing from it; `selectRuns` does.
 */
export async function listRuns(ledger: LedgerReader, { filter, limit, before }: PageOptions): Promise<RunPage> {
  const checked = await checkFilter(filter);
  const rows: ListedRun[] = [];
  for await (const batch of candidateRows(ledger, checked, before)) if (rows.push(...batch) > limit) break;
  // The view comes second, so that it holds every event behind those rows.
  const view = await ledger.view();
  const page = rows.slice(0, limit);
  const runs: LoadedRun[] = [];
  for (const row of page) {
    const run = await provenRun(view, row);
    if (admitsRow(checked, rowOf(run.state))) runs.push(run);
  }
  return { runs, next: rows.length > limit ? page.at(-1)?.seq : undefined, unscanned: await scanTails(view, runs) };
}

/** The run behind a row of the projection. A row that its events contradict is damage. */
export async function provenRun(view: SealedView, { seq, ...listed }: ListedRun): Promise<LoadedRun> {
  const forged = (): Damage => new Damage(`The row that lists run ${listed.run} does not follow from its events.`);
  const events = await view.stream(RUN_PREFIX + listed.run);
  if (events[0]?.seq !== seq) throw forged();
  const run = foldRun(view, events);
  const derived = new Map(Object.entries(rowOf(run.state)));
  // The row of a run that was still open may have been overtaken since it was read.
  if (listed.ended_at !== null && Object.entries(listed).some(([column, value]) => derived.get(column) !== value))
    throw forged();
  return run;
}

async function scanTails(view: SealedView, runs: readonly LoadedRun[]): Promise<string[]> {
  const tails = runs.flatMap(({ events, state }) => (state.step === 'nothing' ? [] : [events.at(-1) as SealedEvent]));
  if (tails.length === 0) return [];
  const lastSeqs = new Map(tails.map(({ stream, seq }) => [stream, seq]));
  const oldest = tails.reduce((least, { seq }) => Math.min(least, seq), view.seal.size);
  const from = Math.max(oldest + 1, view.seal.size - TAIL_BUDGET);
  for await (const events of view.scan({ from, streamPrefix: RUN_PREFIX })) {
    const stray = events.find(({ stream, seq }) => seq > (lastSeqs.get(stream) ?? seq));
    if (stray) throw new Damage(`Event ${stray.seq} belongs to ${stray.stream}, but is not filed there.`);
  }
  return tails.filter(({ seq }) => seq + 1 < from).map(({ stream }) => stream.slice(RUN_PREFIX.length));
}
