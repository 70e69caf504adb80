import { Stop, type StopSignal } from '../ollama/stop.ts';
import type { ModelAuthorization } from '../run/authorization.ts';
import { missedDeadline } from '../run/grounds.ts';
import type { Stage } from '../run/refusal.ts';
import { milliseconds } from '../run/run-state.ts';
import type { Entry, Journal } from './journal.ts';

/** One request's time, from its first preflight to its postflight, cut short by the run's total or by the caller. */
export class Deadline {
  readonly #journal: Journal;
  readonly #lifecycle: ModelAuthorization['lifecycle'];
  readonly #caller: StopSignal | undefined;
  readonly #stop = new Stop();
  readonly #abort = (): void => this.#stop.abort();
  readonly #timer: NodeJS.Timeout;
  readonly #endMs: number;
  #missed = false;

  constructor(journal: Journal, { lifecycle }: ModelAuthorization, caller: StopSignal | undefined) {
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

  get signal(): StopSignal {
    return this.#stop;
  }

  get missed(): boolean {
    return this.#missed;
  }

  /** The run's clock. A timer may fire a moment early, and the record must show the time as used. */
  spentMs(): number {
    return Math.max(this.#journal.spentMs(), this.#missed ? this.#endMs : 0);
  }

  /** Waits that long, or until the signal fires. */
  pause(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, this.#stop.aborted ? 0 : ms);
      this.#stop.addEventListener('abort', () => resolve(clearTimeout(timer)));
    });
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
