export const RUN_PREFIX = 'run/';

/** The id of the run whose stream this is, if it is a run's. */
export function runOf(stream: string): string | undefined {
  return stream.startsWith(RUN_PREFIX) ? stream.slice(RUN_PREFIX.length) : undefined;
}
