import { setTimeout as sleep } from 'node:timers/promises';
import type { LedgerOptions } from '../ledger/open-store.ts';
import { inWorker } from './in-worker.ts';
import { verdictOnError } from './verdict.ts';
import type { Overview, Verdict, Verification } from './views.ts';

const LOOK_EVERY_MS = 500;
/** A page that can be seen asks several times within this. */
const UNWATCHED_AFTER_MS = 3000;
/** Every check is followed by a rest this many times as long, so that a busy ledger's writers keep the machine. */
const REST_FACTOR = 4;
/** Not every alteration moves the fingerprint, so a quiet ledger is checked again too. */
const QUIET_MS = 60_000;
const QUIET_FACTOR = 20;

const PENDING: Verdict = { state: 'pending', problems: [], seal: null, checkedAt: null };

/** Verifies a ledger in the background: at the start, and again whenever that is due and a page is looking. */
export class Watch {
  /** Counted ahead of the last check, or of the first while that is under way. */
  overview: Overview | null = null;
  readonly #options: LedgerOptions;
  readonly #signal: AbortSignal;
  #verdict = PENDING;
  #progress: number | null = null;
  #revision = 0;
  #due = true;
  #askedAt = performance.now();
  /** Damage that a request met after the present check began, which that check may have missed. */
  #alarm: Verdict | undefined;
  #newestSeal: string | undefined;

  constructor(options: LedgerOptions, signal: AbortSignal) {
    this.#options = options;
    this.#signal = signal;
  }

  /** Asking shows that someone is looking. */
  verification(): Verification {
    this.#askedAt = performance.now();
    return { ...this.#verdict, progress: this.#progress ?? (this.#due ? 0 : null), revision: this.#revision };
  }

  /** Has the open pages ask again. */
  refresh(): void {
    this.#revision++;
  }

  /** Fails the ledger at once, until a later check clears it. */
  raise(damage: unknown): void {
    if (this.#verdict.state === 'failed') return;
    this.#alarm = verdictOnError(damage);
    this.#verdict = this.#alarm;
    this.#due = true;
    this.refresh();
  }

  /** Resolves once the signal has fired. `fingerprint` is cheap, and changes when the ledger is written to. */
  async run(fingerprint: () => Promise<string>): Promise<void> {
    let known = await fingerprint();
    const look = async (): Promise<void> => {
      while (await this.#rest(LOOK_EVERY_MS)) {
        const now = await fingerprint();
        if (now === known) continue;
        known = now;
        this.#due = true;
        this.refresh();
      }
    };
    await Promise.all([look(), this.#checkWhenDue()]);
  }

  async #checkWhenDue(): Promise<void> {
    while (!this.#signal.aborted) {
      const start = performance.now();
      await this.#check();
      const end = performance.now();
      const stale = end + Math.max(QUIET_MS, QUIET_FACTOR * (end - start));
      await this.#until(() => this.#due || performance.now() > stale);
      await this.#until(() => this.#unwatched() || performance.now() > end + REST_FACTOR * (end - start));
      if (!this.#unwatched()) continue;
      // The next page may open days from now, and must not start from this verdict.
      if (this.#verdict.state === 'verified') this.#verdict = PENDING;
      this.#due = true;
      this.refresh();
      await this.#until(() => !this.#unwatched());
    }
  }

  #unwatched(): boolean {
    return performance.now() - this.#askedAt > UNWATCHED_AFTER_MS;
  }

  async #until(reached: () => boolean): Promise<void> {
    while (!reached() && (await this.#rest(LOOK_EVERY_MS / 5)));
  }

  async #check(): Promise<void> {
    this.#due = false;
    this.#alarm = undefined;
    this.#progress = 0;
    let counted: Overview | null = null;
    const order = { options: this.#options, job: 'check', input: this.#newestSeal } as const;
    const verdict = await inWorker(order, this.#signal, (news) => {
      if ('progress' in news) this.#progress = news.progress;
      else counted = news.overview;
      if (!counted || this.overview) return;
      this.overview = counted;
      this.refresh();
    }).catch(verdictOnError);
    this.#verdict = verdict.state === 'failed' ? verdict : (this.#alarm ?? verdict);
    this.#newestSeal = verdict.seal?.note ?? this.#newestSeal;
    this.overview = counted;
    this.#progress = null;
    this.refresh();
  }

  /** False once the signal has fired. */
  #rest(ms: number): Promise<boolean> {
    return sleep(ms, true, { signal: this.#signal }).catch(() => false);
  }
}
