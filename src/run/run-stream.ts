export const RUN_PREFIX = 'run/';

/** The pattern of a run's id, and of an event's. */
export const ULID = '[0-7][0-9A-HJKMNP-TV-Z]{25}';

/** The id of the run whose stream this is, if it is a run's. */
export function runOf(stream: string): string | undefined {
  return stream.startsWith(RUN_PREFIX) ? stream.slice(RUN_PREFIX.length) : undefined;
}
