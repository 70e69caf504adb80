import type { Ledger } from '../ledger/ledger.ts';
import type { CandidateFiles } from './candidate.ts';
import { conductReview, type ReviewResult, type RunOptions } from './conduct-review.ts';
import { besideLedger, prepareReview, type ReviewInputs } from './prepare-review.ts';

export interface ReviewOptions extends ReviewInputs, RunOptions {}

export interface SourceConfigOptions extends ReviewOptions, CandidateFiles {}

/** Has the approved model review files or a change. */
export async function review(ledger: Ledger, options: ReviewOptions): Promise<ReviewResult> {
  return conductReview(ledger, await prepareReview(besideLedger(ledger, options)), options);
}

/** Checks a configuration against its JSON Schema, then has the model review it against the source. */
export async function sourceConfig(ledger: Ledger, options: SourceConfigOptions): Promise<ReviewResult> {
  return conductReview(ledger, await prepareReview(besideLedger(ledger, options, options), options), options);
}
