import { hash } from 'node:crypto';
import { Dice } from './dice.ts';
import { endTaskModel } from './end-task-model.ts';
import { fileConflictModel } from './file-conflict-model.ts';
import type { Claim, Model } from './model.ts';
import { settingsModel } from './settings-model.ts';
import { thresholdModel } from './threshold-model.ts';

export const ORACLE_VERSION = 1;
/** The workload version that this oracle can judge. */
export const JUDGED_WORKLOAD_VERSION = 1;

export const taskNames = ['threshold', 'file-conflict', 'end-task', 'settings'] as const;
export type TaskName = (typeof taskNames)[number];

const models: Readonly<Record<TaskName, (dice: Dice) => Model>> = {
  threshold: thresholdModel,
  'file-conflict': fileConflictModel,
  'end-task': endTaskModel,
  settings: settingsModel,
};

/** What was recorded. `clicks` holds the accepted ones: each was made on the frame of the same index. */
export interface Transcript {
  readonly task: TaskName;
  readonly seed: string;
  readonly frames: readonly { readonly frame: unknown; readonly terminal: boolean }[];
  readonly clicks: readonly { readonly control: string; readonly claim: Claim | null }[];
}

export interface OracleVerdict {
  readonly workloadValid: boolean;
  /** Null without a claim. */
  readonly stateCorrect: boolean | null;
  /** There was a click, and each one brought the goal nearer. */
  readonly actionsCorrect: boolean;
  readonly taskCompleted: boolean;
}

export interface StepVerdict {
  readonly stateCorrect: boolean | null;
  readonly actionCorrect: boolean;
}

export interface Judgement {
  readonly verdict: OracleVerdict;
  /** One for each click. Empty when the workload was faulty, which is not charged to the agent. */
  readonly steps: readonly StepVerdict[];
}

const INVALID: Judgement = {
  verdict: { workloadValid: false, stateCorrect: null, actionsCorrect: false, taskCompleted: false },
  steps: [],
};

export function judge({ task, seed, frames, clicks }: Transcript): Judgement {
  if (frames.length !== clicks.length + 1) return INVALID;
  const model = models[task](new Dice(task, seed));
  const { window, instruction } = model;
  const steps: StepVerdict[] = [];
  let previous: string | null = null;

  for (const [step, shown] of frames.entries()) {
    const controls = model
      .lines()
      .map(([role, name, value, enabled], index) => ({ enabled, id: `c${index + 1}`, name, role, value }));
    // With every key in sorted order, JSON.stringify writes the RFC 8785 form.
    const id: string = hash('sha256', JSON.stringify({ controls, instruction, previous, step, window }));
    if (!matches(shown.frame, { id, window, instruction, controls })) return INVALID;
    if (shown.terminal !== controls.every(({ enabled }) => !enabled)) return INVALID;
    previous = id;

    const click = clicks[step];
    if (!click) break;
    const pressed = controls.find((control) => control.id === click.control);
    if (!pressed?.enabled) return INVALID;
    const stateCorrect = claimHolds(click.claim, model.facts());
    const before = model.distance();
    model.press(pressed.name);
    steps.push({ stateCorrect, actionCorrect: model.distance() < before });
  }

  const claimed = steps.filter(({ stateCorrect }) => stateCorrect !== null);
  const verdict = {
    workloadValid: true,
    stateCorrect: claimed.length === 0 ? null : claimed.every(({ stateCorrect }) => stateCorrect),
    actionsCorrect: steps.length > 0 && steps.every(({ actionCorrect }) => actionCorrect),
    taskCompleted: model.distance() === 0,
  };
  return { verdict, steps };
}

function claimHolds(claim: Claim | null, facts: Claim): boolean | null {
  const stated = Object.entries(claim ?? {}).filter(([, value]) => value !== undefined);
  return stated.length === 0 ? null : stated.every(([fact, value]) => facts[fact as keyof Claim] === value);
}

/** Equal in every field, with none missing and none added. */
function matches(shown: unknown, expected: unknown): boolean {
  if (typeof expected !== 'object' || expected === null) return shown === expected;
  if (typeof shown !== 'object' || shown === null || Array.isArray(shown) !== Array.isArray(expected)) return false;
  const keys = Object.keys(expected);
  return (
    Object.keys(shown).length === keys.length &&
    keys.every((key) => matches(shown[key as keyof object], expected[key as keyof object]))
  );
}
