import { constants } from 'node:os';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** The first Ctrl-C stops the work cleanly. A second finds no listener, and ends the process. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of STOP_SIGNALS) process.once(name, () => controller.abort(name));
  return controller.signal;
}

/** What a shell reports for the signal that fired, such as 130 for Ctrl-C. */
export function stoppedExitCode({ reason }: AbortSignal): number {
  return 128 + constants.signals[reason as (typeof STOP_SIGNALS)[number]];
}
