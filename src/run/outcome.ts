import { episodeOutcome } from './episode.ts';
import type { RunState } from './run-state.ts';

export const outcomes = ['passed', 'failed', 'inconclusive', 'completed', 'refused', 'invalid', 'incomplete'] as const;
export type Outcome = (typeof outcomes)[number];

const outcomeOfVerdict = { pass: 'passed', fail: 'failed', inconclusive: 'inconclusive' } as const;

export function outcomeOf(state: RunState): Outcome {
  if (state.refusal) return 'refused';
  if (state.episode) return episodeOutcome(state.episode) ?? 'incomplete';
  if (state.step !== 'nothing') return 'incomplete';
  if (state.review && state.config?.errors) return 'failed';
  if (state.accepted === 0 || state.accepted < state.requests.length) return 'incomplete';
  return state.assessment ? outcomeOfVerdict[state.assessment.verdict] : 'completed';
}
