import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { VouchlogError } from '../../errors.ts';
import type { Store } from '../../ledger/store.ts';
import { checkRange, type RangeResult, type RangeTask } from './check-range.ts';
import { Problems } from './problem.ts';

/** A range of events, or the check of the indexes and pages. */
export type Task = RangeTask | 'storage';

/** Below this many events a thread takes longer to start than it saves. */
const PARALLEL_FROM = 50_000;
/** Each thread has a heap of its own, and verification must fit a small machine. */
const MAX_WORKERS = 2;

export async function perform(store: Store, task: Task): Promise<RangeResult> {
  if (task !== 'storage') return checkRange(store, task);
  const problems = new Problems();
  for (const message of (await problems.during('storage-damaged', () => store.checkStorage())) ?? [])
    problems.add({ code: 'storage-damaged', message });
  return { problems: problems.list(), edges: new Map(), wrongNodes: [], suspects: [], runs: 0 };
}

/** Performs the tasks here and, for a large file, on other cores. The results are in the order of the tasks. */
export async function performAll(
  store: Store,
  size: number,
  tasks: readonly Task[],
  onDone: (task: Task) => void,
): Promise<RangeResult[]> {
  const helpers = store.flavour.name === 'sqlite' && size >= PARALLEL_FROM ? availableParallelism() - 1 : 0;
  const workers = Array.from(
    { length: Math.min(helpers, MAX_WORKERS) },
    () =>
      new Worker(new URL(import.meta.resolve('#dist/workers/verify.js')), {
        workerData: store.location,
        execArgv: [],
        resourceLimits: { maxYoungGenerationSizeMb: 24 },
      }),
  );
  const results: RangeResult[] = [];
  let next = 0;
  const lane = async (performOne: (task: Task) => Promise<RangeResult>): Promise<void> => {
    try {
      while (next < tasks.length) {
        const index = next++;
        const task = tasks[index] as Task;
        results[index] = await performOne(task);
        onDone(task);
      }
    } finally {
      next = tasks.length;
    }
  };
  const onWorker = (worker: Worker): Promise<void> =>
    lane(async (task) => {
      worker.postMessage(task);
      return (await once(worker, 'message'))[0];
    });
  const outcomes = await Promise.allSettled([...workers.map(onWorker), lane((task) => perform(store, task))]);
  await Promise.all(workers.map((worker) => worker.terminate()));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw revived(outcome.reason);
  return results;
}

/** An error keeps its fields on the way from a thread, but not its class. */
function revived(error: VouchlogError): Error {
  return error.name === 'VouchlogError' ? new VouchlogError(error.code, error.message, { cause: error }) : error;
}
