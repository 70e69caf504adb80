import type { Json } from '../proof/canonical-json.ts';
import type { Hash } from '../proof/merkle.ts';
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
