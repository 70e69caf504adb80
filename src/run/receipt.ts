import { canonicalSha256 } from '../proof/canonical-json.ts';
import { bindingOf } from './controls.ts';
import { outcomeOf } from './outcome.ts';
import type { Receipt } from './receipt-schema.ts';
import { modelApproval, type RunState } from './run-state.ts';

/** The receipt of a run that was folded from stored events. `leaf` is the leaf hash of the last one. */
export function receiptOf(state: RunState, leaf: string): Receipt {
  const { authorization, attempt, files, call } = state;
  const approval = modelApproval(state);
  const outcome = outcomeOf(state);
  return {
    schema: 'vouchlog/receipt@1',
    run: state.run,
    kind: state.kind,
    labels: state.labels,
    outcome,
    final: state.step === 'nothing',
    asOf: { version: state.version, leaf },
    startedAt: state.startedAt,
    endedAt: state.endedAt,
    refusal: state.refusal,
    stops: state.stops,
    binding: bindingOf(state),
    authorization: authorization && {
      id: authorization.id,
      approvedBy: authorization.document.approvedBy,
      expiresAt: authorization.document.expiresAt,
    },
    model: {
      approved: approval && { tag: approval.model.tag, digest: approval.model.digest },
      before: state.before,
      after: state.after,
      weights: state.weights,
    },
    execution: {
      policy: approval?.execution ?? null,
      requested: attempt && { num_gpu: attempt.options.num_gpu, num_thread: attempt.options.num_thread },
      residency: state.residency,
      enforcement: 'not-attested',
      exclusivity: 'not-attested',
    },
    evidence: { sha256: files && canonicalSha256(files), files: files ?? [], omitted: { ...state.omitted } },
    requests: state.requests,
    assessment: outcome === 'refused' || outcome === 'incomplete' ? null : state.assessment,
    oracle: state.episode?.verdict ?? null,
    diff: state.review?.diff ?? null,
    config: state.config,
    task: state.episode?.start ?? null,
    gateway: call && { ...call, releasedBeforePostflight: state.ending?.released ?? false },
  };
}
