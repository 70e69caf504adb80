import type { ModelAuthorization } from '../run/authorization.ts';
import { missedDeadline } from '../run/grounds.ts';
import type { Stage } from '../run/refusal.ts';
import { milliseconds } from '../run/run-state.ts';
import type { Entry, Journal } from './journal.ts';

/** One request's time, from its first preflight to its postflight, cut short by the run's total or by the caller. */
export class Deadline {
  readonly #journal: Journal;
  readonly #lifecycle: ModelAuthorization['lifecycle'];
  readonly #caller: AbortSignal | undefined;
  readonly #controller = new AbortController();
  readonly #abort = (): void => this.#controller.abort();
  readonly #timer: NodeJS.Timeout;
  readonly #endMs: number;
  #missed = false;

  constructor(journal: Journal, { lifecycle }: ModelAuthorization, caller: AbortSignal | undefined) {
    this.#journal = journal;
    this.#lifecycle = lifecycle;
    this.#caller = caller;
    const startMs = journal.spentMs();
    this.#endMs = Math.min(startMs + milliseconds(lifecycle.requestSeconds), milliseconds(lifecycle.totalSeconds));
    this.#timer = setTimeout(
      () => {
        this.#missed = !this.signal.aborted;
        this.#abort();
      },
      Math.max(0, this.#endMs - startMs),
    );
    if (caller?.aborted) this.#abort();
    caller?.addEventListener('abort', this.#abort);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get missed(): boolean {
    return this.#missed;
  }

  /** The run's clock. A timer may fire a moment early, and the record must show the time as used. */
  spentMs(): number {
    return Math.max(this.#journal.spentMs(), this.#missed ? this.#endMs : 0);
  }

  /** What stops the run once the signal has fired. */
  stop(stage: Stage): Entry {
    if (!this.#missed)
      return this.#journal.interruption(this.#journal.state.kind === 'gateway' ? 'disconnect' : 'signal');
    const spentMs = this.spentMs();
    return { type: 'run.refused@1', data: { ...missedDeadline(this.#lifecycle, spentMs, stage), spentMs } };
  }

  release(): void {
    clearTimeout(this.#timer);
    this.#caller?.removeEventListener('abort', this.#abort);
  }
}
