/*
 * This folder is a second reading of docs/task-spec.md. It repeats what src/workload does, on purpose and in another
 * form: were the two to share code, a fault in that code would confirm itself.
 */

/** An agent's reading of the screen. Each task has its own few facts. */
export interface Claim {
  readonly reading?: number;
  readonly limit?: number;
  readonly source?: 'newer' | 'older' | 'same';
  readonly largestAppMb?: number;
  readonly switchesOn?: number;
}

export type Line = readonly [role: string, name: string, value: string | boolean | null, enabled: boolean];

/** One episode as the oracle expects it to go. `press` moves it on. */
export interface Model {
  readonly window: string;
  readonly instruction: string;
  lines(): Line[];
  /** Takes the name of an enabled control. */
  press(name: string): void;
  /** Zero in the expected terminal state, and only there. */
  distance(): number;
  /** What a correct claim may say of the present screen. */
  facts(): Claim;
}
