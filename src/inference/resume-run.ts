import { hasCode } from '../errors.ts';
import type { LoadedRun } from '../ledger/load-run.ts';
import type { Recorder } from '../ledger/recorder.ts';
import { obstacleToResuming } from '../run/checkpoint.ts';
import { type Controls, changedControls, controlsOf } from '../run/controls.ts';
import { clipped, MAX_CHANGE_LENGTH, MAX_CHANGES_RECORDED, type Refusal, refusal } from '../run/refusal.ts';
import { Journal, type Opening, RulesObjection } from './journal.ts';
import { isAlive } from './owner.ts';

export interface Resumability {
  readonly obstacle: Refusal | null;
  readonly changed: readonly string[];
}

/** Could this run be resumed now and, if `controls` are given, with them? */
export function resumability({ state, revokedAt }: LoadedRun, controls?: Controls): Resumability {
  const changed = controls ? changedControls(controlsOf(state), controls).map(({ field }) => field) : [];
  const now = { time: new Date().toISOString(), isRevoked: (id: string): boolean => revokedAt(id) !== undefined };
  const obstacle = obstacleToResuming(state, now);
  if (obstacle?.code === 'checkpoint-invalid') return { obstacle, changed };
  if (changed.length > 0) {
    const message = `Run ${state.run} had other controls. Resume it with its own, or start a new run. Changed: ${changed.join(', ')}`;
    return { obstacle: refusal('checkpoint-mismatch', 'resume', message), changed };
  }
  if (state.step !== 'resume' && state.owner && isAlive(state.owner)) {
    const message = `Run ${state.run} is still going, in process ${state.owner.pid}. Wait for it, or stop it first.`;
    return { obstacle: refusal('checkpoint-invalid', 'resume', message), changed };
  }
  return { obstacle, changed };
}

/** Continues a run. If it may not, the journal is that of a new, refused run, and the old stream gains nothing. */
export async function resumeRun(
  recorder: Recorder,
  stored: LoadedRun,
  controls: Controls,
  opening: Pick<Opening, 'kind' | 'labels' | 'authorization'>,
): Promise<Journal> {
  const { run } = stored.state;
  const { obstacle, changed } = resumability(stored, controls);
  const refuse = (ground: Refusal): Promise<Journal> => {
    const fields = changed.slice(0, MAX_CHANGES_RECORDED).map((field) => clipped(field, MAX_CHANGE_LENGTH));
    return Journal.open(recorder, { ...opening, entries: [{ ...ground, resume: { run, changed: fields } }] });
  };
  if (obstacle) return refuse(obstacle);
  try {
    return await Journal.takeOver(recorder, run, stored.events);
  } catch (error) {
    if (error instanceof RulesObjection) return refuse(refusal('checkpoint-invalid', 'resume', error.objection));
    if (!hasCode(error, 'version-conflict')) throw error;
    return refuse(refusal('checkpoint-invalid', 'resume', `Another process has just continued run ${run}.`));
  }
}
