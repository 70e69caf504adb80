import { StringDecoder } from 'node:string_decoder';
import { filledLines, readFrame } from '../ollama/reply.ts';
import type { Route } from '../run/events.ts';
import type { Wording } from './call.ts';

/**
 * Decides what of a reply may leave ahead of its postflight: text may, but nothing that an app would act on.
 * From the first tool call, the final frame or a faulty line on, everything is held, so the order is kept.
 */
export class Relay {
  readonly #route: Route;
  readonly #sentModel: string;
  readonly #wording: Wording;
  #decoder = new StringDecoder();
  #unfinished = '';
  #holding = false;
  #releasedLines = 0;

  constructor(route: Route, sentModel: string, wording: Wording) {
    this.#route = route;
    this.#sentModel = sentModel;
    this.#wording = wording;
  }

  /** Forgets what an earlier attempt sent. There is a retry only while nothing has been released. */
  restart(): void {
    this.#decoder = new StringDecoder();
    this.#unfinished = '';
    this.#holding = false;
  }

  /** What may go to the client now. */
  release(chunk: Buffer): string {
    if (this.#holding) return '';
    const text = this.#decoder.write(chunk);
    const end = text.lastIndexOf('\n') + 1;
    const finished = end > 0 ? this.#unfinished + text.slice(0, end) : '';
    this.#unfinished = end > 0 ? text.slice(end) : this.#unfinished + text;
    let released = '';
    for (const line of filledLines(finished)) {
      const read = readFrame(this.#route, line, this.#sentModel);
      if ('problem' in read || read.frame.done || read.frame.message?.tool_calls?.length) {
        this.#holding = true;
        break;
      }
      released += this.#wording(line, read.frame);
      this.#releasedLines++;
    }
    return released;
  }

  /** All that was not released, given the whole reply once it has been accepted. */
  rest(reply: Buffer): string {
    const lines = [...filledLines(reply.toString())].slice(this.#releasedLines);
    return lines.map((line) => this.#wording(line)).join('');
  }
}
