import { VouchlogError } from '../errors.ts';
import type { EvidenceFile } from '../run/events.ts';
import type { Refusal } from '../run/refusal.ts';
import type { CandidateFiles } from './candidate.ts';
import { countOmissions, type Evidence, isOutOfScope, manifestOf, type Omission } from './evidence/evidence.ts';
import type { Finding } from './findings/answer.ts';
import type { Shown } from './plan/plan-requests.ts';
import { prepareReview, type ReviewInputs } from './prepare-review.ts';

export interface ReviewPlan {
  readonly files: readonly EvidenceFile[];
  readonly omitted: Readonly<Record<string, number>>;
  readonly omissions: readonly Omission[];
  readonly diff: Evidence['diff'];
  /** The change touches only files that the authorization does not approve, so a pipeline may skip its review. */
  readonly outOfScope: boolean;
  readonly requests: readonly { readonly sha256: string; readonly bytes: number; readonly shown: readonly Shown[] }[];
  /** `needed` allows no retry; `worstCase` allows every retry, and every request its whole deadline. */
  readonly limits: {
    readonly maxRequests: { readonly approved: number; readonly needed: number; readonly worstCase: number };
    readonly totalSeconds: { readonly approved: number; readonly worstCase: number };
  };
  /** How a source-config candidate breaks its schema. */
  readonly violations: readonly Finding[];
  /** What a run would be refused for, as far as the evidence and the budget tell. */
  readonly refusal: Refusal | null;
}

/** What a review would send. It needs no ledger and no daemon. */
export async function planReview(inputs: ReviewInputs, files?: CandidateFiles): Promise<ReviewPlan> {
  const { authorization, approval, evidence, requests, candidate, refusal } = await prepareReview(inputs, files);
  if (!approval) {
    const why = authorization.valid ? 'The authorization approves no model.' : authorization.refusal.message;
    throw new VouchlogError('invalid-input', why);
  }
  const { maxRequests, maxRetries, totalSeconds, requestSeconds } = approval.lifecycle;
  const needed = requests?.length ?? 0;
  return {
    files: evidence ? manifestOf(evidence) : [],
    omitted: evidence ? countOmissions(evidence) : {},
    omissions: evidence?.omissions ?? [],
    diff: evidence?.diff ?? null,
    outOfScope: !!evidence && isOutOfScope(evidence),
    requests: requests?.map(({ sha256, body, shown }) => ({ sha256, bytes: body.length, shown })) ?? [],
    limits: {
      maxRequests: { approved: maxRequests, needed, worstCase: needed * (1 + maxRetries) },
      totalSeconds: { approved: totalSeconds, worstCase: Math.ceil(needed * requestSeconds) },
    },
    violations: candidate?.violations ?? [],
    refusal,
  };
}
