import type { Frame } from '../ollama/reply.ts';
import type { Route } from '../run/events.ts';

export interface CallOptions {
  readonly num_gpu?: number | undefined;
  readonly num_thread?: number | undefined;
  readonly num_ctx?: number | undefined;
  readonly num_predict?: number | undefined;
  readonly [sampling: string]: unknown;
}

/** Puts one line of the daemon's reply into the caller's protocol. `frame` is its value, if that has been read. */
export type Wording = (line: string, frame?: Frame) => string;

/** What a client asked for, in Ollama's own terms, whichever protocol it spoke. Nothing is approved yet. */
export interface Call {
  readonly route: Route;
  /** As the caller wrote it. */
  readonly model: string;
  readonly stream: boolean;
  /** The allowed top-level fields. `model`, `options` and `stream` among them are ignored. */
  readonly fields: Readonly<Record<string, unknown>>;
  readonly options: CallOptions;
  readonly images: boolean;
  readonly dropped: readonly string[];
  readonly contentType: string;
  wording(run: string, sentModel: string): Wording;
}
