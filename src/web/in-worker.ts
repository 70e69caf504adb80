import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { LedgerOptions } from '../ledger/open-store.ts';
import type { longJobs, News } from './long-jobs.ts';
import type { Answer } from './views.ts';

type Jobs = typeof longJobs;

export interface Order<Job extends keyof Jobs = keyof Jobs> {
  readonly options: LedgerOptions;
  readonly job: Job;
  readonly input: Parameters<Jobs[Job]>[1];
}

export type Message = News | Answer<unknown>;

/** Does one long job on a thread of its own, which ends with the job or with `signal`. */
export async function inWorker<Job extends keyof Jobs>(
  order: Order<Job>,
  signal: AbortSignal,
  onNews?: (news: News) => void,
): Promise<Awaited<ReturnType<Jobs[Job]>>> {
  const script = new URL(import.meta.resolve('#dist/workers/explorer.js'));
  const worker = new Worker(script, { workerData: order, execArgv: [] });
  try {
    for await (const [message] of on(worker, 'message', { signal, close: ['exit'] }) as AsyncIterable<[Message]>) {
      if ('value' in message) return message.value as Awaited<ReturnType<Jobs[Job]>>;
      if ('error' in message) throw new Error(message.error);
      onNews?.(message);
    }
    throw new Error('The work ended without a result.');
  } finally {
    await worker.terminate();
  }
}
