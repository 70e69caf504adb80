import type { SuitePlan } from '../run/episode-suite.ts';
import type { Outcome } from '../run/outcome.ts';
import type { EpisodeResult } from './run-episode.ts';
import { type Baselines, type Interval, wilsonInterval } from './statistics.ts';

type TaskOutcome = Exclude<Outcome, 'inconclusive' | 'completed'>;

export interface SuiteSummary extends Pick<SuitePlan, 'task' | 'agent' | 'planned'> {
  /** The plan is in the stream `suite/<suite>`. */
  readonly suite: string;
  readonly outcomes: Readonly<Record<TaskOutcome, number>>;
  /** Planned runs that an interruption kept from starting. */
  readonly notStarted: number;
  /** Over the planned runs, so a run that was refused or never started counts against it. */
  readonly passRate: number;
  /** 95%, Wilson. */
  readonly interval: Interval;
  /** In how many runs each held. `claimed` counts those in which the agent made a claim. */
  readonly oracle: Readonly<Record<'claimed' | 'stateCorrect' | 'actionsCorrect' | 'taskCompleted', number>>;
  /** Null when the authorization does not approve the task. */
  readonly baselines: Baselines | null;
  /** The first refusal with each code, and how many runs had that code. */
  readonly refusals: readonly { code: string; message: string; detail?: string; runs: number }[];
  /** In the order of the seeds. */
  readonly runs: readonly string[];
}

/** Counts results as they come, so that a suite keeps only the id of each run. */
export class SuiteTally {
  readonly #suite: string;
  readonly #plan: SuitePlan;
  readonly #runs: string[] = [];
  readonly #outcomes = { passed: 0, failed: 0, refused: 0, invalid: 0, incomplete: 0 };
  readonly #oracle = { claimed: 0, stateCorrect: 0, actionsCorrect: 0, taskCompleted: 0 };
  readonly #refusals = new Map<string, SuiteSummary['refusals'][number]>();

  constructor(suite: string, plan: SuitePlan) {
    this.#suite = suite;
    this.#plan = plan;
  }

  add(place: number, { run, outcome, oracle, refusal, detail }: EpisodeResult): void {
    this.#runs[place] = run;
    this.#outcomes[outcome as TaskOutcome]++;
    if (oracle && oracle.stateCorrect !== null) this.#oracle.claimed++;
    for (const measure of ['stateCorrect', 'actionsCorrect', 'taskCompleted'] as const) {
      if (oracle?.[measure]) this.#oracle[measure]++;
    }
    if (!refusal) return;
    const { code, message } = refusal;
    const first = this.#refusals.get(code) ?? { code, message, ...(detail && { detail }), runs: 0 };
    first.runs++;
    this.#refusals.set(code, first);
  }

  summary(baselines: Baselines | null): SuiteSummary {
    const { task, agent, planned } = this.#plan;
    const { passed } = this.#outcomes;
    return {
      suite: this.#suite,
      task,
      agent,
      planned,
      outcomes: this.#outcomes,
      notStarted: planned - this.#runs.length,
      passRate: passed / planned,
      interval: wilsonInterval(passed, planned),
      oracle: this.#oracle,
      baselines,
      refusals: [...this.#refusals.values()],
      runs: this.#runs,
    };
  }
}
