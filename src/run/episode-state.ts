import { type Judgement, judge } from '../oracle/judge.ts';
import { canonicalSha256 } from '../proof/canonical-json.ts';
import type { EpisodeData, RejectionCause } from './episode-events.ts';

/** Keeps an agent from filling the ledger. The last one ends the episode, and later ones are not recorded. */
export const MAX_REJECTED_ACTIONS = 100;

type Action = EpisodeData<'action.recorded@1'>;
export type Click = Extract<Action, { accepted: true }>;
export type EndReason = EpisodeData<'episode.ended@1'>['reason'];

export interface TaskGrant {
  readonly names: readonly string[];
  readonly maxSteps: number;
}

export interface Episode {
  readonly start: EpisodeData<'episode.started@1'>;
  readonly frames: EpisodeData<'frame.shown@1'>[];
  /** Accepted and rejected, in order. */
  readonly actions: Action[];
  /** The accepted actions. Each was made on the frame of the same index. */
  readonly clicks: Click[];
  ended: EndReason | null;
  verdict: EpisodeData<'oracle.judged@1'> | null;
}

export function actionId(frame: string, control: string): string {
  return canonicalSha256({ frame, control });
}

export function rejectedCount({ actions, clicks }: Episode): number {
  return actions.length - clicks.length;
}

/** Why a well-formed click must be rejected now. It looks only at what the agent has seen. */
export function rejectionOf(
  { frames, clicks, ended }: Episode,
  { frame, control }: Pick<Action, 'frame' | 'control'>,
): RejectionCause | undefined {
  if (clicks.some((click) => click.frame === frame && click.control === control)) return 'duplicate';
  if (ended) return ended === 'step-cap' ? 'step-cap' : 'after-end';
  const shown = frames.at(-1)?.frame;
  if (shown?.id !== frame) return 'stale-frame';
  const target = shown.controls.find(({ id }) => id === control);
  if (!target) return 'unknown-control';
  return target.enabled ? undefined : 'disabled-control';
}

/** Why an episode that has come this far cannot go on. */
export function dueEnd(terminal: boolean, steps: number, rejected: number, grant: TaskGrant): EndReason | undefined {
  if (terminal) return 'terminal';
  if (steps >= grant.maxSteps) return 'step-cap';
  return rejected >= MAX_REJECTED_ACTIONS ? 'rejection-cap' : undefined;
}

/** The oracle's verdict on the recorded frames and clicks, and on each step. */
export function judgeEpisode({ start, frames, clicks }: Pick<Episode, 'start' | 'frames' | 'clicks'>): Judgement {
  return judge({ task: start.task, seed: start.seed, frames, clicks });
}
