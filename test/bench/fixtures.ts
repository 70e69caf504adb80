import { openLedger } from '../../dist/index.js';
import { recordReview } from '../support/runs.ts';
import { newFile, vouchlog } from './contenders.ts';
import { fill } from './workload.ts';

export interface Fixture {
  file: string;
  events: number;
  /** A closed run from the middle. */
  run?: string;
}

/** Each is made once, and shared by the benchmarks of one invocation. */
function shared(what: string, make: (size: number) => Promise<Fixture>) {
  const made = new Map<number, Promise<Fixture>>();
  return (size: number) => {
    if (!made.has(size)) {
      console.error(`Recording ${size} ${what}`);
      made.set(size, make(size));
    }
    return made.get(size);
  };
}

export const ledgerOfEvents = shared('application events', async (events) => {
  const file = newFile();
  await (await fill(await vouchlog(file), events)).close();
  return { file, events };
});

/** A review is twelve events. */
export const RUNS_OF_1000_EVENTS = 84;

/** Whole reviews, recorded through the rulebook. One in ten fails, and one in fifty is refused. */
export const ledgerOfRuns = shared('runs', async (runs) => {
  const file = newFile();
  const ledger = await openLedger({ location: file });
  const record = (n: number) =>
    recordReview(ledger, {
      ending: n % 10 === 3 ? 'fail' : n % 50 === 7 ? 'swapped' : 'pass',
      labels: { pipeline: String(n) },
      files: { [`src/module-${n % 500}.ts`]: `export const n = ${n};` },
    });
  const middle = 10 * Math.floor(runs / 20);
  let run = '';
  for (let from = 0; from < runs; from += 200) {
    const ids = await Promise.all(Array.from({ length: Math.min(200, runs - from) }, (_, n) => record(from + n)));
    run = ids[middle - from] ?? run;
  }
  const { size } = (await ledger.view()).seal;
  await ledger.close();
  return { file, events: size, run };
});
