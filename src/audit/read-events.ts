import { setTimeout as sleep } from 'node:timers/promises';
import { VouchlogError } from '../errors.ts';
import type { SealedEvent } from '../ledger/leaf.ts';
import { readRun } from '../ledger/read-run.ts';
import type { SealedSource, SealedView } from '../ledger/sealed-view.ts';
import { RUN_PREFIX } from '../ledger/streams.ts';
import { isBundle } from './open-reader.ts';

export interface EventOptions {
  readonly run?: string | undefined;
  readonly stream?: string | undefined;
  /** Any of these. `run.closed` also matches `run.closed@1`. */
  readonly types?: readonly string[] | undefined;
  /** The first seq. Default: 0. */
  readonly from?: number | undefined;
  /** Go on with new events until this aborts, or the run closes. */
  readonly follow?: AbortSignal | undefined;
}

const POLL_MS = 100;

/** Authenticated events, in order and in batches. No rule is applied, so an illegal history can still be read. */
export async function* readEvents(ledger: SealedSource, options: EventOptions = {}): AsyncGenerator<SealedEvent[]> {
  const { types, from = 0, follow } = options;
  if (options.run !== undefined && options.stream !== undefined)
    throw new VouchlogError('invalid-input', 'Give a run or a stream, not both.');
  let view = await ledger.view();
  const run = options.run === undefined ? undefined : await readRun(view, options.run);
  const stream = run ? RUN_PREFIX + run.run : options.stream;
  const inStream = (event: SealedEvent): boolean => stream === undefined || event.stream === stream;
  const wanted = ({ seq, type }: SealedEvent): boolean =>
    seq >= from && (!types || types.includes(type) || types.includes(type.replace(/@\d+$/, '')));
  const since = (next: number): ReturnType<SealedView['scan']> => view.scan({ from: next, streamPrefix: stream });

  for (let batches = run ? [run.events] : since(from); ; ) {
    for await (const batch of batches) {
      const events = batch.filter(inStream);
      yield events.filter(wanted);
      if (follow?.aborted || (run && events.at(-1)?.type === 'run.closed@1')) return;
    }
    if (!follow || isBundle(ledger)) return;
    await sleep(POLL_MS);
    if (follow.aborted) return;
    const seen = view.seal;
    view = await ledger.view();
    if (view.seal.size < seen.size || view.seal.origin !== seen.origin)
      throw new VouchlogError('integrity-broken', 'The ledger was cut back or replaced while it was being followed.');
    batches = since(seen.size);
  }
}
