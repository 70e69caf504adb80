import { canonicalJson } from '../proof/canonical-json.ts';
import { outcomeOf } from './outcome.ts';
import { modelApproval, type RunState } from './run-state.ts';

/** One row of the `runs` projection. The keys are its column names. Times are ISO 8601 in UTC. */
export interface RunRow {
  readonly run: string;
  readonly kind: string;
  readonly outcome: string;
  readonly started_at: string;
  readonly ended_at: string | null;
  /** The approved tag and digest, never what a daemon reported. */
  readonly model: string | null;
  readonly digest: string | null;
  readonly authorization_id: string | null;
  readonly approved_by: string | null;
  readonly refusal: string | null;
  /** A JSON object, in canonical form. */
  readonly labels: string;
}

export function rowOf(state: RunState): RunRow {
  const model = modelApproval(state)?.model;
  return {
    run: state.run,
    kind: state.kind,
    outcome: outcomeOf(state),
    started_at: state.startedAt,
    ended_at: state.endedAt,
    model: model?.tag ?? null,
    digest: model?.digest ?? null,
    authorization_id: state.authorization?.id ?? null,
    approved_by: state.authorization?.document.approvedBy ?? null,
    refusal: state.refusal?.code ?? null,
    labels: canonicalJson(state.labels),
  };
}

export function sameRow(one: RunRow, other: RunRow): boolean {
  return (Object.keys(one) as (keyof RunRow)[]).every((column) => one[column] === other[column]);
}
