import { parentPort, workerData } from 'node:worker_threads';
import { openReader } from '../audit/open-reader.ts';
import { messageOf } from '../errors.ts';
import type { Message, Order } from './in-worker.ts';
import { longJobs } from './long-jobs.ts';

const { options, job, input } = workerData as Order;
const post = (message: Message): void => parentPort?.postMessage(message);
try {
  const ledger = await openReader(options);
  post({ value: await longJobs[job](ledger, input as never, post).finally(() => ledger.close()) });
} catch (error) {
  post({ error: messageOf(error) });
}
