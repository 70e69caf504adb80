import { sha256 } from '../../src/proof/sha256.ts';

export const TYPE = 'deploy.approved';
export const STREAM_LENGTH = 10;

/** With its envelope, each makes a leaf of about 500 bytes. */
const payloads = Array.from({ length: 256 }, (_, n) => ({
  service: `checkout-${n}`,
  environment: 'production',
  by: 'release-engineering',
  commit: sha256(`commit ${n}`).slice(0, 40),
  artifact: { digest: sha256(`artifact ${n}`), bytes: 48_000_000 + n },
  checks: ['lint', 'types', 'unit', 'review'],
  urgent: n % 7 === 0,
  note: 'Rolled out region by region, after the canary had held for an hour.',
}));

export interface Append {
  stream: string;
  /** The version that the stream is at. */
  version: number;
  events: { type: string; data: object }[];
}

/** What each store does in its own way. */
export interface Contender {
  append(request: Append): unknown;
  /** For a store that is faster when one caller hands it many streams at once. */
  appendTogether?(requests: Append[]): unknown;
  /** These resolve to the number of events that were read and parsed. */
  readStream?(stream: string, ordinal: number): number | Promise<number>;
  scan?(): number | Promise<number>;
  verify?(): Promise<number>;
  close(): unknown;
}

/** In an order that has nothing to do with the order of writing, as ids from elsewhere have. */
export const streamName = (ordinal: number) => `deploy-${(Math.imul(ordinal + 1, 0x9e3779b1) >>> 0).toString(16)}`;

const eventAt = (n: number) => ({ type: TYPE, data: payloads[n % payloads.length] });

/** Hands out the appends to one store, so that every stream ends up with ten events. */
export class Appends {
  #streams = 0;

  wholeStreams(count: number): Append[] {
    return Array.from({ length: count }, () => {
      const ordinal = this.#streams++;
      const events = Array.from({ length: STREAM_LENGTH }, (_, n) => eventAt(ordinal * STREAM_LENGTH + n));
      return { stream: streamName(ordinal), version: 0, events };
    });
  }

  /** One caller's appends, of one event each. */
  *singles(): Generator<Append, never> {
    for (;;) {
      const ordinal = this.#streams++;
      const stream = streamName(ordinal);
      for (let version = 0; version < STREAM_LENGTH; version++)
        yield { stream, version, events: [eventAt(ordinal * STREAM_LENGTH + version)] };
    }
  }
}

export async function appendAll(store: Contender, requests: Append[]) {
  await (store.appendTogether ? store.appendTogether(requests) : Promise.all(requests.map((one) => store.append(one))));
}

export async function fill(store: Contender, events: number) {
  const appends = new Appends();
  for (let left = events / STREAM_LENGTH; left > 0; left -= 100)
    await appendAll(store, appends.wholeStreams(Math.min(left, 100)));
  return store;
}

/** A leaf of the same shape and size as vouchlog's, for a store that is handed ready text. */
export const readyText = JSON.stringify({
  data: payloads[100],
  id: '01MBB5YYW1NJDEAR943YAHSYVA',
  stream: streamName(0),
  time: new Date(0).toISOString(),
  type: TYPE,
  version: 1,
});
