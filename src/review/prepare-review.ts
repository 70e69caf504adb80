import { posix, resolve } from 'node:path';
import { VouchlogError } from '../errors.ts';
import { approvesModel, type ModelAuthorization } from '../run/authorization.ts';
import { type Controls, controlsOf } from '../run/controls.ts';
import type { DataOf } from '../run/events.ts';
import { type AuthorizationInput, type ParsedAuthorization, parseAuthorization } from '../run/parse-authorization.ts';
import type { Refusal } from '../run/refusal.ts';
import type { RunState } from '../run/run-state.ts';
import { type Candidate, type CandidateFiles, readCandidate } from './candidate.ts';
import { findManifest, type StoredModel } from './check-weights.ts';
import { approvalOf } from './evidence/approval.ts';
import { collectEvidence, type EvidenceSource } from './evidence/collect-evidence.ts';
import { type Evidence, isOutOfScope, tallyOmissions } from './evidence/evidence.ts';
import { notApproved } from './evidence/refusals.ts';
import { outputPaths, requireWritable } from './outputs.ts';
import { planRequests, type ReviewRequest } from './plan/plan-requests.ts';
import { PROMPT_VERSION } from './plan/prompt.ts';
import { Refused } from './refused.ts';

/** What a review's controls are made from. */
export interface ReviewInputs extends EvidenceSource {
  /** The bytes or text of the authorization file, or the document itself. */
  readonly authorization: AuthorizationInput;
  /** Ollama's store. If given, the model's layers are hashed before anything is sent. */
  readonly modelsDir?: string | undefined;
  /** A .json or .sarif file for the findings. It is kept up to date while the run goes on. */
  readonly findings?: string | undefined;
}

/** All that can be known of a review before the ledger or the daemon is touched. */
export interface PreparedReview {
  readonly kind: 'review' | 'source-config';
  readonly authorization: ParsedAuthorization;
  readonly approval: ModelAuthorization | null;
  readonly candidate: Candidate | undefined;
  readonly weights: StoredModel | null;
  readonly findings: string | undefined;
  /** Null where preparing did not get so far. */
  readonly evidence: Evidence | null;
  readonly requests: readonly ReviewRequest[] | null;
  readonly refusal: Refusal | null;
}

/** Keeps the ledger out of the walk: an empty WAL would pass for text, and closing a SQLite file drops our locks on it. */
export function besideLedger(
  { location }: { readonly location: string },
  inputs: ReviewInputs,
  files?: CandidateFiles,
): ReviewInputs {
  const own = [location, `${location}-wal`, `${location}-shm`].map((path) => resolve(path));
  const clash = outputPaths({ ...inputs, out: files?.out }).find((path) => own.includes(resolve(path)));
  if (clash) throw new VouchlogError('invalid-input', `Writing ${clash} would destroy the ledger. Name another file.`);
  return { ...inputs, outputs: [...(inputs.outputs ?? []), ...own] };
}

/** With `files`, it prepares a source-config run. Input that cannot be read is an error, so that nothing is recorded. */
export async function prepareReview(inputs: ReviewInputs, files?: CandidateFiles): Promise<PreparedReview> {
  const { modelsDir, findings } = inputs;
  const authorization = parseAuthorization(inputs.authorization);
  const approval = authorization.valid && approvesModel(authorization.document) ? authorization.document : null;
  const candidate = files && (await readCandidate(files, inputs.root));
  const weights =
    approval && modelsDir !== undefined
      ? { modelsDir, manifest: await findManifest(modelsDir, approval.model.digest) }
      : null;
  const written = { findings, out: files?.out };
  await requireWritable(written);
  const outputs = [...(inputs.outputs ?? []), ...outputPaths(written)];

  let evidence: Evidence | null = null;
  let requests: ReviewRequest[] | null = null;
  let refusal: Refusal | null = null;
  try {
    if (approval) {
      if (candidate) requireDisclosable(approval, candidate);
      evidence = await collectEvidence(approval.disclosure, { ...inputs, outputs });
      requests = candidate?.violations.length ? [] : planRequests(approval, evidence, candidate?.bytes);
      if (!candidate?.violations.length) requireFit(approval, evidence, requests.length);
    }
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    refusal = error.refusal;
  }
  const kind = candidate ? 'source-config' : 'review';
  return { kind, authorization, approval, candidate, weights, findings, evidence, requests, refusal };
}

/** Naming a candidate is what discloses it, so it needs no glob of `include`; an exclusion still holds. */
function requireDisclosable({ disclosure }: ModelAuthorization, { path }: Candidate): void {
  if (approvalOf(disclosure).excludes(path)) throw notApproved(path, 'excluded');
}

function whyEmpty(evidence: Evidence, include: readonly string[]): string {
  const none = evidence.diff ? 'the commits differ in no' : 'the paths hold no';
  const omitted = tallyOmissions(evidence.omissions);
  if (!omitted) return `${none} file${evidence.diff ? ' under the paths. Only committed changes count' : ''}.`;
  const why = `${none} approved file that can be sent (left out: ${omitted}). disclosure.include is ${include.join(', ') || 'empty'}.`;
  const folder = include
    .map((glob) => posix.join(glob, '/'))
    .find((start) => evidence.omissions.some(({ path }) => path.startsWith(start)));
  if (folder) return `${why} To approve the files in a folder, write ${folder}**.`;
  const skip = ' A pipeline can skip such a change: test outOfScope in --plan --json, as docs/reviews.md shows.';
  return isOutOfScope(evidence) ? why + skip : why;
}

function requireFit({ lifecycle, disclosure }: ModelAuthorization, evidence: Evidence, requests: number): void {
  if (evidence.files.length === 0) {
    throw new Refused(
      'evidence-empty',
      'evidence',
      `There is nothing to review: ${whyEmpty(evidence, disclosure.include)}`,
    );
  }
  if (requests <= lifecycle.maxRequests) return;
  const message = `The evidence needs ${requests} requests, but lifecycle.maxRequests is ${lifecycle.maxRequests}. Approve at least ${requests} (retries count too) or a larger budget.contextTokens, or name fewer paths.`;
  throw new Refused('budget-exceeded', 'plan', message);
}

export function scopeOf({ evidence, weights }: PreparedReview): DataOf<'review.bound@1'> {
  return { prompt: PROMPT_VERSION, diff: evidence?.diff ?? null, weights: weights !== null };
}

/** The controls to hold against a stored run's. What could not be prepared is not known to differ. */
export function controlsAgainst(stored: RunState, prepared: PreparedReview): Controls {
  const { kind, authorization, evidence, requests, candidate } = prepared;
  const scope = scopeOf(prepared);
  return controlsOf({
    kind,
    authorization: authorization.valid ? authorization : stored.authorization,
    files: evidence?.files ?? stored.files,
    requests: requests ?? stored.requests,
    config: candidate?.check ?? null,
    review: evidence ? scope : { ...scope, diff: stored.review?.diff ?? null },
  });
}
