import { parentPort, workerData } from 'node:worker_threads';
import { openStore } from '../../ledger/open-store.ts';
import { perform, type Task } from './lanes.ts';

const store = await openStore({ location: workerData }, 'read');

parentPort?.on('message', async (task: Task) => parentPort?.postMessage(await perform(store, task)));
