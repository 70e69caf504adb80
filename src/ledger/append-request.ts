import { hasCode, VouchlogError } from '../errors.ts';
import { canonicalJson } from '../proof/canonical-json.ts';
import { type Draft, draftOf, type Request } from './group.ts';
import { decodeLeaf } from './leaf.ts';
import type { NewEvent } from './recorder.ts';
import { scopedKey } from './statements.ts';
import { isReservedStream, isReservedType } from './streams.ts';

export interface AppendOptions {
  /** The version that the stream must be at: 0 for a new one. Otherwise the call fails with `version-conflict`. */
  readonly expectedVersion?: number;
  /** Repeating a call with this key, on this stream and with the same events, adds nothing. */
  readonly idempotencyKey?: string;
}

export interface Appended {
  /** The seq and version of the last of the events. */
  readonly seq: number;
  readonly version: number;
  /** True if an earlier call with the same idempotency key had recorded them. */
  readonly repeated: boolean;
}

const NAME = /^[^\p{Cc}\p{Cs}]{1,256}$/u;

const invalid = (message: string): VouchlogError => new VouchlogError('invalid-input', message);

function requireName(name: unknown, what: string): void {
  if (typeof name !== 'string' || !NAME.test(name))
    throw invalid(`${what} must be text of 1 to 256 characters, with no control character.`);
}

/** Checks one application event. Its data is read now, so the caller may change the object afterwards. */
function applicationDraft(event: NewEvent): Draft {
  if (typeof event !== 'object' || event === null || Array.isArray(event))
    throw invalid(`An event must be one object with "type" and "data"${Array.isArray(event) ? ', not an array' : ''}.`);
  for (const key in event)
    if (key !== 'type' && key !== 'data')
      throw invalid(`An event has only "type" and "data", not ${JSON.stringify(key)}.`);
  requireName(event.type, 'An event\'s "type"');
  if (isReservedType(event.type)) throw invalid(`The event type ${event.type} is vouchlog's own. Choose another.`);
  if (event.data === undefined) throw invalid('An event needs "data". Write {} or null if there is none.');
  return draftOf(event);
}

function draftsOf(events: readonly NewEvent[]): Draft[] {
  if (!Array.isArray(events) || events.length === 0)
    throw invalid('There are no events to append. Expected at least one.');
  const drafts: Draft[] = [];
  try {
    for (const event of events) drafts.push(applicationDraft(event));
  } catch (error) {
    throw hasCode(error, 'invalid-input') ? invalid(`Event ${drafts.length + 1}: ${error.message}`) : error;
  }
  return drafts;
}

export function appendRequest(stream: string, events: readonly NewEvent[], options: AppendOptions): Request<Appended> {
  const { expectedVersion, idempotencyKey } = options;
  requireName(stream, 'A stream name');
  if (isReservedStream(stream))
    throw invalid(`The stream ${stream} is vouchlog's own. Choose a name with another start.`);
  if (idempotencyKey !== undefined) requireName(idempotencyKey, 'An idempotency key');
  if (expectedVersion !== undefined && !(Number.isSafeInteger(expectedVersion) && expectedVersion >= 0))
    throw invalid(`The expected version must be a whole number, not ${String(expectedVersion)}.`);
  const drafts = draftsOf(events);
  const key = scopedKey(stream, idempotencyKey);
  return {
    streams: [stream],
    scopedKey: key,
    apply(group) {
      const earlier = key === null ? undefined : group.keyed(key)?.map(([seq, body]) => decodeLeaf(seq, body));
      const last = earlier?.at(-1);
      if (earlier && last) {
        const same = ({ type, data }: Draft, index: number): boolean =>
          type === earlier[index]?.type && data === canonicalJson(earlier[index].data);
        if (earlier.length === drafts.length && drafts.every(same))
          return { seq: last.seq, version: last.version, repeated: true };
        throw new VouchlogError(
          'idempotency-conflict',
          `The idempotency key ${idempotencyKey} was used on ${stream} for other events, up to version ${last.version}. Use a new key for new events.`,
        );
      }
      if (expectedVersion !== undefined) group.expect(stream, expectedVersion);
      group.add(stream, drafts, idempotencyKey);
      return { seq: group.head.frontier.size - 1, version: group.versionOf(stream), repeated: false };
    },
  };
}
