export type { CandidateFiles } from './candidate.ts';
export { type Checkpoint, checkpoint } from './checkpoint.ts';
export type { ReviewProgress, ReviewResult } from './conduct-review.ts';
export type { Omission, OmissionReason } from './evidence/evidence.ts';
export type { Answer, Finding } from './findings/answer.ts';
export type { FindingsReport } from './findings/report.ts';
export { planReview, type ReviewPlan } from './plan-review.ts';
export type { ReviewInputs } from './prepare-review.ts';
export { type ReviewOptions, review, type SourceConfigOptions, sourceConfig } from './review.ts';
