import { VouchlogError } from '../errors.ts';
import type { ControlData } from './control-events.ts';
import { Damage } from './damage.ts';
import type { SealedEvent } from './leaf.ts';
import type { SealedView } from './sealed-view.ts';
import { ERASURE_PREFIX, RUN_PREFIX } from './streams.ts';

export interface SealedRun {
  readonly run: string;
  /** All of the run's events under the view's seal. */
  readonly events: readonly SealedEvent[];
}

export type Erasure = ControlData<'content.erased@1'> & { readonly seq: number; readonly time: string };

/** The id that `reference` stands for: an id, a unique prefix of one in either case, or `latest`, the last run opened. */
async function resolveRun(view: SealedView, reference: string): Promise<string> {
  if (reference === 'latest') {
    for await (const events of view.scan({ streamPrefix: RUN_PREFIX, newestFirst: true })) {
      const opening = events.find(({ version }) => version === 1);
      if (opening) return opening.stream.slice(RUN_PREFIX.length);
    }
    throw new VouchlogError('not-found', 'No run has been recorded yet.');
  }
  if (!/^[0-9a-z]{1,26}$/i.test(reference))
    throw new VouchlogError(
      'invalid-input',
      `${JSON.stringify(reference)} is not a run id, the start of one, or "latest".`,
    );
  const streamPrefix = RUN_PREFIX + reference.toUpperCase();
  const runs = (await view.streamNames(streamPrefix, 2)).map((name) => name.slice(RUN_PREFIX.length));
  if (runs.length > 1)
    throw new VouchlogError(
      'invalid-input',
      `${reference} starts several run ids, such as ${runs.join(' and ')}. Give more of it.`,
    );
  if (runs[0]) return runs[0];
  // An index cannot prove absence: a run that was removed must not pass for a typing error.
  await requireNone(view, streamPrefix, 0);
  throw new VouchlogError('not-found', `There is no run ${reference}. "vouchlog runs" lists them.`);
}

async function requireNone(view: SealedView, streamPrefix: string, from: number): Promise<void> {
  for await (const [event] of view.scan({ streamPrefix, from }))
    throw new Damage(`Event ${event?.seq} belongs to ${event?.stream}, but is not filed there.`);
}

/** A run's events, proven whole: gap-free up to `run.closed@1`, or else with every later leaf scanned. */
export async function readRun(view: SealedView, reference: string): Promise<SealedRun> {
  const run = await resolveRun(view, reference);
  const stream = RUN_PREFIX + run;
  const events = await view.stream(stream);
  const last = events.at(-1);
  if (!last) throw new Damage(`The events of run ${run} are not filed under it.`);
  if (last.type !== 'run.closed@1') await requireNone(view, stream, last.seq + 1);
  return { run, events };
}

/** The recorded erasures of a run's content, oldest first. */
export async function readErasures(view: SealedView, run: string): Promise<Erasure[]> {
  const events = await view.stream(ERASURE_PREFIX + run);
  return events.map(({ seq, time, data }) => ({ seq, time, ...(data as ControlData<'content.erased@1'>) }));
}
