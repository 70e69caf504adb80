import { CANONICAL_STRING, canonicalEnd, unquoted } from '../proof/canonical-end.ts';
import type { Json } from '../proof/canonical-json.ts';
import type { Hash } from '../proof/merkle.ts';
import { ULID } from '../run/run-stream.ts';
import { Damage } from './damage.ts';

/** The most that a C2SP entry bundle can hold. */
export const MAX_LEAF_BYTES = 65_535;

export interface StoredEvent {
  readonly seq: number;
  readonly id: string;
  readonly stream: string;
  readonly version: number;
  readonly type: string;
  readonly time: string;
  readonly data: Json;
  readonly idempotencyKey?: string;
}

/** An event that has been proven against a seal. */
export interface SealedEvent extends StoredEvent {
  /** The leaf, exactly as it was hashed. */
  readonly body: string;
  /** Its RFC 6962 leaf hash. */
  readonly leaf: Hash;
}

export type Envelope = Omit<StoredEvent, 'seq' | 'data'>;

/** The RFC 8785 form of an event, given that of its data. The keys are written in their sorted order. */
export function encodeLeaf(data: string, { id, idempotencyKey, stream, time, type, version }: Envelope): string {
  const key = idempotencyKey === undefined ? '' : `"idempotencyKey":${JSON.stringify(idempotencyKey)},`;
  return `{"data":${data},"id":"${id}",${key}"stream":${JSON.stringify(stream)},"time":"${time}","type":${JSON.stringify(type)},"version":${version}}`;
}

export function isTooLarge(body: string): boolean {
  return body.length * 3 > MAX_LEAF_BYTES && Buffer.byteLength(body) > MAX_LEAF_BYTES;
}

/** Three bytes that prove nothing, but tell which leaf was changed or moved once the root shows that one was. */
export function checksumOf(seq: number, leaf: Hash): number {
  return (Number.parseInt(leaf.slice(0, 6), 16) + seq) % 2 ** 23;
}

const DATA = '{"data":';
const AFTER_DATA = new RegExp(
  `,"id":"${ULID}",(?:"idempotencyKey":(${CANONICAL_STRING}),)?"stream":(${CANONICAL_STRING}),` +
    String.raw`"time":"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z","type":(${CANONICAL_STRING}),"version":([1-9]\d{0,14})\}$`,
  'y',
);

/** What a leaf says that the columns must hold. Undefined unless `encodeLeaf` could have written it. */
export function filingOf(body: string): Omit<Envelope, 'id' | 'time'> | undefined {
  const end = body.startsWith(DATA) && !isTooLarge(body) ? canonicalEnd(body, DATA.length) : -1;
  AFTER_DATA.lastIndex = end;
  const found = end < 0 ? null : AFTER_DATA.exec(body);
  if (!found) return undefined;
  return {
    idempotencyKey: found[1] && unquoted(found[1]),
    stream: unquoted(found[2] as string),
    type: unquoted(found[3] as string),
    version: Number(found[4]),
  };
}

export function decodeLeaf(seq: number, body: string): StoredEvent {
  try {
    const event = JSON.parse(body);
    event.seq = seq;
    return event;
  } catch (cause) {
    throw new Damage(`Event ${seq} is not a JSON object.`, cause);
  }
}

export function sealedEvent(seq: number, body: string, leaf: Hash): SealedEvent {
  return Object.assign(decodeLeaf(seq, body), { body, leaf });
}
