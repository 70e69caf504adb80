import { VouchlogError } from '../../errors.ts';
import type { SealedSource } from '../../ledger/sealed-view.ts';
import type { Seal } from '../../proof/seal.ts';
import { sha256 } from '../../proof/sha256.ts';
import type { RunFilter } from './run-filter.ts';
import { type RunSummary, summaryOf } from './run-summary.ts';
import { selectRuns } from './select-runs.ts';

export interface SampleOptions {
  readonly size: number;
  readonly seed: string;
  readonly filter?: RunFilter | undefined;
}

export interface Sample {
  /** In the order of the draw, so that a larger sample starts with a smaller one. */
  readonly runs: readonly RunSummary[];
  readonly population: number;
  readonly seal: Seal;
}

/** The runs with the lowest SHA-256 of `SEED:RUN`, which anyone can compute again, from an authenticated population. */
export async function sampleRuns(ledger: SealedSource, { size, seed, filter }: SampleOptions): Promise<Sample> {
  if (!Number.isInteger(size) || size < 1 || seed === '')
    throw new VouchlogError('invalid-input', 'A sample needs a size of at least 1 and a seed that is not empty.');
  const view = await ledger.view();
  const drawn: { rank: string; run: RunSummary }[] = [];
  const trim = (): unknown => drawn.sort((a, b) => (a.rank < b.rank ? -1 : 1)).splice(size);
  let population = 0;
  for await (const run of selectRuns(view, { filter })) {
    population++;
    if (drawn.push({ rank: sha256(`${seed}:${run.state.run}`), run: summaryOf(run) }) > 2 * size) trim();
  }
  trim();
  return { runs: drawn.map(({ run }) => run), population, seal: view.seal };
}
