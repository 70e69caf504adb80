import type { RunRow } from '../run/run-row.ts';
import type { Circumstances } from '../run/run-state.ts';

export interface NewEvent {
  readonly type: string;
  readonly data: unknown;
}

export interface Change {
  readonly events: readonly NewEvent[];
  /** Given only when the events alter the run's projection row. */
  readonly row?: RunRow | undefined;
  /** Erasable bytes, kept outside the leaves under this run and their SHA-256 (lowercase hex). */
  readonly content?: ReadonlyMap<string, Uint8Array>;
}

/** How the product writes its own streams. */
export interface Recorder {
  /**
   * Calls `decide` under the write lock, once `stream` is known to stand at `expectedVersion` (0 for a new stream;
   * otherwise the call rejects with `version-conflict`), and resolves when the change is durable and sealed.
   * If `decide` throws, this call alone fails. If a transaction must be repeated, so is `decide`; its last result counts.
   */
  record(stream: string, expectedVersion: number, decide: (now: Circumstances) => Change): Promise<void>;
  /** What `decide` would be told now. It may have changed by the next `record`. */
  circumstances(): Promise<Circumstances>;
}
