import type { IncomingMessage, ServerResponse } from 'node:http';
import { Stop, type StopSignal } from '../ollama/stop.ts';
import { serverSentEvent } from './openai-wording.ts';
import { Refused } from './refused.ts';

export const MAX_BODY_BYTES = 32 * 1024 * 1024;

/** How long a client may stay silent in the middle of its request, or leave a finished answer unread. */
const PATIENCE_MS = 60_000;

export interface Failure {
  readonly status: number;
  readonly code: string;
  readonly message: string;
}

/** The client's side of one call. */
export class Client {
  readonly method: string;
  readonly path: string;
  /** Settles when the answer has been handed over, or the client has gone. */
  readonly closed: Promise<void>;
  readonly #request: IncomingMessage;
  readonly #response: ServerResponse;
  readonly #left = new Stop();
  #bodyBytes: number;
  #run: string | undefined;

  constructor(request: IncomingMessage, response: ServerResponse) {
    this.#request = request;
    this.#response = response;
    this.method = request.method ?? '';
    // A query may hold a key, and a base URL with a trailing slash gives a doubled one.
    this.path = (request.url ?? '')
      .replace(/\?.*/, '')
      .replace(/\/+/g, '/')
      .replace(/(?<=.)\/$/, '');
    this.#bodyBytes = Number(request.headers['content-length'] ?? 0);
    this.closed = new Promise((resolve) => {
      response.once('close', () => {
        if (!response.writableEnded) this.#left.abort();
        resolve();
      });
    });
  }

  /** Fires if the client goes away before its answer is complete. */
  get left(): StopSignal {
    return this.#left;
  }

  /** The memory that its body takes: the declared length or, if there is none, what has arrived. */
  get bodyBytes(): number {
    return Math.min(this.#bodyBytes, MAX_BODY_BYTES);
  }

  /** Whether any of an answer has gone out. */
  get answered(): boolean {
    return this.#response.headersSent;
  }

  nameRun(run: string): void {
    this.#run = run;
    this.#response.setHeader('x-vouchlog-run', run);
  }

  body(): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let bytes = 0;
      this.#response.setTimeout(PATIENCE_MS);
      // Past the limit the rest is read and thrown away, since many clients read no answer until they have sent it all.
      this.#request.on('data', (chunk: Buffer) => {
        bytes += chunk.length;
        this.#bodyBytes = Math.max(this.#bodyBytes, bytes);
        if (bytes <= MAX_BODY_BYTES) chunks.push(chunk);
        else chunks.length = 0;
      });
      this.#request.on('error', () =>
        reject(new Refused('request-invalid', 'The client left in the middle of its request.')),
      );
      this.#request.on('end', () => {
        this.#response.setTimeout(0);
        const body = Buffer.concat(chunks.splice(0));
        if (bytes <= MAX_BODY_BYTES) return resolve(body);
        reject(
          new Refused('budget-exceeded', `The request has ${bytes} bytes, and the limit is ${MAX_BODY_BYTES}.`, 413),
        );
      });
    });
  }

  /** Sends part of an answer. If it gives a promise, the client is behind, and more must wait for that. */
  write(contentType: string, text: string): undefined | Promise<void> {
    if (text === '' || this.left.aborted) return;
    if (!this.answered) this.#response.writeHead(200, { 'content-type': contentType, 'cache-control': 'no-store' });
    if (this.#response.write(text)) return;
    return new Promise((resolve) => this.#response.once('drain', resolve));
  }

  end(contentType: string, text: string): void {
    if (!this.answered) this.#response.setHeader('content-type', contentType);
    this.#finish(text);
  }

  json(value: object): void {
    this.end('application/json', JSON.stringify(value));
  }

  /** Ends the call with what the client's own library raises as an error, in the middle of a stream too. */
  fail({ status, code, message }: Failure): void {
    const run = this.#run;
    const said = `${code}: ${message}${run ? ` (run ${run})` : ''}`;
    const openAi = this.path.startsWith('/v1/');
    const error = openAi
      ? { error: { message: said, type: 'vouchlog_error', param: null, code, run } }
      : { error: said, code, run };
    if (this.answered) {
      this.#finish(openAi ? serverSentEvent(error) : `${JSON.stringify(error)}\n`);
      return;
    }
    if (status === 503) this.#response.setHeader('retry-after', '1');
    else this.#response.setHeader('x-should-retry', 'false');
    this.#response.statusCode = status;
    this.json(error);
  }

  #finish(text: string): void {
    // The timeout is the connection's, and would otherwise close it while it waits in the client's pool.
    const { socket } = this.#request;
    this.#response.setTimeout(PATIENCE_MS).end(text, () => socket.setTimeout(0));
  }
}
