import { decodeLeaf, filingOf, type StoredEvent } from '../../ledger/leaf.ts';
import type { Queries } from '../../ledger/store.ts';
import { IllegalHistory, type RevokedAt, step } from '../../run/fold.ts';
import type { RunState } from '../../run/run-state.ts';
import { selectStreamPage } from './statements.ts';

export interface FoldedRun {
  /** The seq of its first event. */
  readonly seq: number;
  readonly state: RunState;
}

const PAGE = 512;

/**
 * Takes the runs that start in one range of the ledger through the rulebook. Ranges are independent of each other,
 * so they can be folded in parallel, and memory does not grow with the number of runs that were never closed.
 */
export class RunFolds {
  readonly #revokedAt: RevokedAt;
  readonly #onIllegal: (error: IllegalHistory) => void;
  readonly #open = new Map<string, FoldedRun>();
  #done: FoldedRun[] = [];

  constructor(revokedAt: RevokedAt, onIllegal: (error: IllegalHistory) => void) {
    this.#revokedAt = revokedAt;
    this.#onIllegal = onIllegal;
  }

  /** False for a run that started in an earlier range, is closed, or has broken the rules. */
  wants(stream: string, version: number): boolean {
    return version === 1 || this.#open.has(stream);
  }

  take(event: StoredEvent): void {
    const { stream, seq } = event;
    const open = this.#open.get(stream);
    try {
      const state = step(open?.state ?? null, event, this.#revokedAt);
      if (!open) this.#open.set(stream, { seq, state });
      else if (state.step === 'nothing') this.#finish(stream, open);
    } catch (error) {
      if (!(error instanceof IllegalHistory)) throw error;
      this.#open.delete(stream);
      this.#onIllegal(error);
    }
  }

  #finish(stream: string, run: FoldedRun): void {
    this.#open.delete(stream);
    this.#done.push(run);
  }

  /** At the end of the range: fetches the later events, below `size`, of each run that is still open. */
  async readOn(queries: Queries, size: number): Promise<void> {
    for (const [stream, run] of this.#open) {
      for (let more = true; more; ) {
        const rows = await queries.select(selectStreamPage, stream, run.state.version, PAGE);
        // A leaf that is malformed or misfiled is reported by the range that holds it.
        const usable = ([seq, body]: readonly [number, string]): boolean =>
          seq < size && this.#open.has(stream) && filingOf(String(body))?.stream === stream;
        more = rows.length === PAGE;
        for (const row of rows) {
          if (usable(row)) this.take(decodeLeaf(...row));
          else more = false;
        }
      }
      if (this.#open.has(stream)) this.#finish(stream, run);
    }
  }

  /** The runs that have been folded to their end since the last call. */
  drain(): FoldedRun[] {
    const done = this.#done;
    this.#done = [];
    return done;
  }
}
