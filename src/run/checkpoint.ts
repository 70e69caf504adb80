import { exhausted, lapsed } from './grounds.ts';
import { type Refusal, refusal } from './refusal.ts';
import { type Circumstances, isReview, milliseconds, modelApproval, type RunState, type Stop } from './run-state.ts';

/** Stops that cast no doubt on the replies accepted so far. */
const RESUMABLE: readonly Stop['code'][] = [
  'interrupted',
  'identity-unavailable',
  'model-in-use',
  'transport-failed',
  'reply-invalid',
  'deadline-exceeded',
];

export function canBeResumedAfter(state: RunState, code: Stop['code']): boolean {
  const approval = modelApproval(state);
  return RESUMABLE.includes(code) && !!state.review && !!approval && !exhausted(state, approval, state.spentMs);
}

/** Nobody knows how long an attempt that a crash left open went on, so it counts as its whole deadline. */
export function spentWithOpenAttempt(state: RunState): number {
  const allowed = modelApproval(state)?.lifecycle.requestSeconds ?? 0;
  return state.spentMs + (state.step === 'answer' ? milliseconds(allowed) : 0);
}

/** Why the run cannot be resumed even with its own controls, or null if its checkpoint is valid. */
export function obstacleToResuming(state: RunState, now: Circumstances): Refusal | null {
  const invalid = (why: string): Refusal =>
    refusal('checkpoint-invalid', 'resume', `Run ${state.run} cannot be resumed: ${why}`);
  const approval = modelApproval(state);
  if (!isReview(state.kind)) return invalid(`a ${state.kind} run has no checkpoint.`);
  if (state.step === 'close' || state.step === 'nothing') {
    const ended = state.refusal ? `it was refused as ${state.refusal.code}. ${state.refusal.message}` : 'it has ended.';
    return invalid(ended);
  }
  if (state.due) return invalid(state.due.message);
  if (!state.review || !approval) return invalid('it stopped before its controls were bound.');
  return lapsed(state, now) ?? exhausted(state, approval, spentWithOpenAttempt(state));
}
