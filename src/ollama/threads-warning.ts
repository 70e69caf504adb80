import { availableParallelism } from 'node:os';

/** Ollama's threads spin while they wait for each other, so more of them than cores is ruinous. They are never changed. */
export function threadsWarning(threads: number, cores: number = availableParallelism()): string | undefined {
  if (threads <= cores) return undefined;
  return `${threads} threads are approved, but this machine has ${cores} ${cores === 1 ? 'core' : 'cores'}. That can be hundreds of times slower; ask for an approval with fewer.`;
}
