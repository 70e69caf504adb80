import { Connection } from './connection.ts';
import type { StopSignal } from './stop.ts';

export const MAX_REPLY_BYTES = 64 * 1024 * 1024;

export type Exchange =
  | { readonly result: 'answered'; readonly status: number; readonly body: Buffer }
  | {
      readonly result: 'connection-failed' | 'aborted' | 'oversized';
      /** False only if no byte can have left. */
      readonly sent: boolean;
      /** Our own words or an errno, so it may be recorded. */
      readonly cause: string;
    };

export const STOPPED = { result: 'aborted', cause: 'the call was stopped' } as const;

export interface SendOptions {
  readonly signal: StopSignal;
  /** Gets a 200 body as it arrives. Nothing more is read until its promise settles; if it fails, the call is aborted. */
  readonly onChunk?: ((chunk: Buffer) => void | Promise<void>) | undefined;
}

const MAX_IDLE = 256;

/**
 * HTTP to one address. `fetch` will not do: it gives up after 300 s, and a proxy setting can capture it. With
 * `node:http`, the streams and objects of a governed call's six requests would be a tenth of all that it adds.
 */
export class Transport {
  readonly #url: URL;
  readonly #open = new Set<Connection>();
  readonly #idle: Connection[] = [];
  #closed = false;

  constructor(url: URL) {
    this.#url = url;
  }

  /** For inference, which is never repeated here: each attempt must be in the ledger first. */
  once(path: string, body: Buffer, options: SendOptions): Promise<Exchange> {
    return this.#trip(path, body, options, false);
  }

  /** For questions, which can be asked again on another connection. */
  ask(path: string, body: Buffer | undefined, signal: StopSignal): Promise<Exchange> {
    return this.#trip(path, body, { signal }, true);
  }

  /** Ends what is under way, and nothing leaves afterwards. */
  close(): void {
    this.#closed = true;
    for (const connection of this.#open) connection.destroy();
  }

  #take(): Connection {
    for (let kept = this.#idle.pop(); kept; kept = this.#idle.pop()) if (kept.reusable) return kept;
    const connection = new Connection(this.#url, () => this.#open.delete(connection));
    this.#open.add(connection);
    return connection;
  }

  #giveBack(connection: Connection): void {
    if (connection.reusable && this.#idle.length < MAX_IDLE) this.#idle.push(connection);
    else connection.destroy();
  }

  #trip(path: string, body: Buffer | undefined, options: SendOptions, repeatable: boolean): Promise<Exchange> {
    const { signal, onChunk } = options;
    if (signal.aborted) return Promise.resolve({ ...STOPPED, sent: false });
    if (this.#closed)
      return Promise.resolve({ result: 'connection-failed', sent: false, cause: 'the connection closed for good' });
    return new Promise((resolve) => {
      const connection = this.#take();
      const chunks: Buffer[] = [];
      let bytes = 0;
      let settled = false;
      const settle = (exchange: Exchange | Promise<Exchange>): void => {
        settled = true;
        signal.removeEventListener('abort', abort);
        resolve(exchange);
      };
      const fail = (result: Exclude<Exchange['result'], 'answered'>, cause: string): void => {
        if (settled) return;
        settle({ result, sent: connection.connected, cause });
        connection.destroy();
      };
      const abort = (): void => fail(STOPPED.result, STOPPED.cause);
      const readerFailed = (): void => fail('aborted', 'the reader stopped');

      connection.request(path, body, {
        receive: (status, parts, whole) => {
          const chunk = joined(parts);
          bytes += chunk.length;
          if (bytes > MAX_REPLY_BYTES) return fail('oversized', `the reply is longer than ${MAX_REPLY_BYTES} bytes`);
          if (chunk.length > 0) chunks.push(chunk);
          const proceed = (): void => {
            if (!whole || settled) return;
            settle({ result: 'answered', status, body: joined(chunks) });
            this.#giveBack(connection);
          };
          try {
            const taken = status === 200 && chunk.length > 0 ? onChunk?.(chunk) : undefined;
            if (taken === undefined) return proceed();
            // After the reply it must go on reading, to notice what nobody asked for.
            if (!whole) connection.pause();
            taken.then(() => {
              connection.resume();
              proceed();
            }, readerFailed);
          } catch {
            readerFailed();
          }
        },
        lost: (cause, stale) => {
          if (stale && repeatable && !settled) settle(this.#trip(path, body, options, repeatable));
          else fail('connection-failed', cause);
        },
      });
      signal.addEventListener('abort', abort);
    });
  }
}

function joined(parts: readonly Buffer[]): Buffer {
  return parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts);
}
