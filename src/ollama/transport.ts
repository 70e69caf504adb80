import { type IncomingMessage, request } from 'node:http';
import { ConnectionPool } from './connection-pool.ts';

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
  readonly signal: AbortSignal;
  /** Gets a 200 body as it arrives. Nothing more is read until its promise settles; if it fails, the call is aborted. */
  readonly onChunk?: ((chunk: Buffer) => void | Promise<void>) | undefined;
}

interface Trip {
  readonly exchange: Exchange;
  /** The daemon had closed this pooled connection, or closed it without a word. */
  readonly stale: boolean;
}

/** HTTP to one address. `fetch` will not do: it gives up after 300 s, and a proxy setting can capture it. */
export class Transport {
  readonly #authority: string;
  readonly #agent: ConnectionPool;

  constructor(url: URL) {
    this.#agent = new ConnectionPool(url);
    this.#authority = url.host;
  }

  /** For inference, which is never repeated here: each attempt must be in the ledger first. */
  async once(path: string, body: Buffer, options: SendOptions): Promise<Exchange> {
    return (await this.#trip(path, body, options)).exchange;
  }

  /** For questions, which can be asked again on another connection. */
  async ask(path: string, body: Buffer | undefined, signal: AbortSignal): Promise<Exchange> {
    for (;;) {
      const { exchange, stale } = await this.#trip(path, body, { signal });
      if (!stale) return exchange;
    }
  }

  close(): void {
    this.#agent.destroy();
  }

  #trip(path: string, body: Buffer | undefined, { signal, onChunk }: SendOptions): Promise<Trip> {
    return new Promise((resolve) => {
      let sent = false;
      let settled = false;
      const settle = (exchange: Exchange, stale = false): void => {
        settled = true;
        signal.removeEventListener('abort', abort);
        resolve({ exchange, stale });
      };
      const fail = (result: Exclude<Exchange['result'], 'answered'>, cause: string, stale = false): void => {
        if (settled) return;
        settle({ result, sent, cause }, stale);
        outgoing.destroy();
      };
      const abort = (): void => fail(STOPPED.result, STOPPED.cause);
      if (signal.aborted) return settle({ ...STOPPED, sent });

      let answering = false;
      const receive = (incoming: IncomingMessage): void => {
        answering = true;
        const status = incoming.statusCode ?? 0;
        const chunks: Buffer[] = [];
        let bytes = 0;
        let passing: Promise<void> | undefined;
        const readerFailed = (): void => fail('aborted', 'the reader stopped');
        incoming.on('data', (chunk: Buffer) => {
          bytes += chunk.length;
          if (bytes > MAX_REPLY_BYTES) fail('oversized', `the reply is longer than ${MAX_REPLY_BYTES} bytes`);
          if (settled) return;
          chunks.push(chunk);
          if (onChunk === undefined || status !== 200) return;
          try {
            const taken = onChunk(chunk);
            if (taken === undefined) return;
            incoming.pause();
            passing = taken.then(() => void incoming.resume(), readerFailed);
          } catch {
            readerFailed();
          }
        });
        incoming.on('error', () => fail('connection-failed', 'the connection closed in the middle of the reply'));
        incoming.on('end', async () => {
          if (passing) await passing;
          if (!settled) settle({ result: 'answered', status, body: Buffer.concat(chunks, bytes) });
        });
      };

      // Node writes a flat list of headers as it is, without first building a table of them.
      const headers = ['host', this.#authority];
      if (body) headers.push('content-type', 'application/json', 'content-length', String(body.length));
      const outgoing = request({
        agent: this.#agent,
        path,
        method: body ? 'POST' : 'GET',
        headers,
      });
      signal.addEventListener('abort', abort);
      outgoing.on('socket', (socket) => {
        if (!socket.connecting) sent = true;
        else
          socket.prependOnceListener('connect', () => {
            sent = true;
          });
      });
      outgoing.on('response', receive);
      outgoing.on('error', ({ code = 'the connection failed' }: NodeJS.ErrnoException) => {
        const dropped = code === 'ECONNRESET' || code === 'EPIPE';
        fail('connection-failed', code, dropped && outgoing.reusedSocket && !answering);
      });
      outgoing.end(body);
    });
  }
}
