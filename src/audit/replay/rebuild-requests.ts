import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { VouchlogError } from '../../errors.ts';
import { readInput } from '../../files.ts';
import type { LoadedRun } from '../../ledger/load-run.ts';
import type { SealedView } from '../../ledger/sealed-view.ts';
import { sha256 } from '../../proof/sha256.ts';
import { classify } from '../../review/evidence/classify.ts';
import { collectEvidence } from '../../review/evidence/collect-evidence.ts';
import type { CollectedFile, Evidence } from '../../review/evidence/evidence.ts';
import { Root } from '../../review/evidence/root.ts';
import { planRequests } from '../../review/plan/plan-requests.ts';
import { PROMPT_VERSION } from '../../review/plan/prompt.ts';
import { Refused } from '../../review/refused.ts';
import type { ModelAuthorization } from '../../run/authorization.ts';
import { modelApproval, type RunState } from '../../run/run-state.ts';
import { fileChanges } from '../file-changes.ts';

export interface RebuildOptions {
  /** The folder that holds the reviewed files; for the review of a change, its repository. Default: retained content. */
  readonly root?: string | undefined;
  /** The candidate file of a source-config run. Default: retained content. */
  readonly config?: string | undefined;
}

export interface Rebuilding {
  readonly planned: number;
  /** How many requests were built again and have the recorded hash. */
  readonly rebuilt: number;
  readonly from: 'files' | 'retained-content' | null;
  /** How the given files differ from those that the run saw. */
  readonly changed: readonly string[];
  /** Why nothing was rebuilt, if nothing was. */
  readonly reason: string | null;
}

export async function rebuildRequests(
  view: SealedView,
  { state }: LoadedRun,
  { root, config }: RebuildOptions,
): Promise<Rebuilding> {
  const planned = state.requests.length;
  const none = (reason: string, changed: string[] = []): Rebuilding => ({
    planned,
    rebuilt: 0,
    from: null,
    changed,
    reason,
  });
  const approval = modelApproval(state);
  if (!approval || !state.review || !state.files?.length) return none('this run planned no request from files');

  const evidence = await (root === undefined ? retainedEvidence(view, state, approval) : reread(root, state, approval));
  if (!evidence) return none('the ledger does not hold all that they were built from; give --root');
  const changed = typeof evidence === 'string' ? [evidence] : fileChanges(state.files, evidence.files);
  const candidate = state.config
    ? await (config === undefined
        ? view.content(state.run, state.config.candidate)
        : readInput(config, 'configuration'))
    : undefined;
  if (candidate && sha256(candidate) !== state.config?.candidate)
    changed.push(`${config} is not the reviewed candidate`);
  if (typeof evidence === 'string' || changed.length > 0) return none('the files differ', changed);
  if (planned === 0) return none('this run planned no request');
  if (state.config && !candidate) return none('the candidate is not retained; give --config');
  if (state.review.prompt !== PROMPT_VERSION) return none(`they need version ${state.review.prompt} of the prompt`);

  const requests = planRequests(approval, evidence, candidate);
  const at = state.requests.findIndex(({ sha256 }, index) => sha256 !== requests[index]?.sha256);
  if (at >= 0 || requests.length !== planned)
    throw new VouchlogError(
      'integrity-broken',
      `The evidence of run ${state.run} has the recorded hashes, but request ${(at < 0 ? planned : at) + 1} is not what it gives. Do not rely on this run's verdict.`,
    );
  return { planned, rebuilt: planned, from: root === undefined ? 'retained-content' : 'files', changed, reason: null };
}

/** The recorded files as they are now, or why one of them can no longer be evidence. */
async function reread(root: string, state: RunState, { disclosure }: ModelAuthorization): Promise<Evidence | string> {
  const { real } = new Root(root);
  const diff = state.review?.diff ?? undefined;
  const paths = (state.files ?? []).map(({ path }) => path).filter((path) => diff || existsSync(join(real, path)));
  if (paths.length === 0) return { files: [], omissions: [], diff: null };
  try {
    return await collectEvidence(disclosure, { root: real, paths, diff });
  } catch (error) {
    if (error instanceof Refused) return error.message;
    throw error;
  }
}

/** The requests for a change also show its old side, which is not retained. */
async function retainedEvidence(
  view: SealedView,
  state: RunState,
  { disclosure }: ModelAuthorization,
): Promise<Evidence | undefined> {
  if (state.review?.diff) return undefined;
  const files: CollectedFile[] = [];
  for (const file of state.files ?? []) {
    const bytes = await view.content(state.run, file.sha256);
    if (!bytes) return undefined;
    const raw = Buffer.from(bytes);
    const content = classify(raw, disclosure.images);
    if (typeof content === 'string')
      throw new VouchlogError('integrity-broken', `Run ${state.run} lists ${file.path}, which cannot be evidence.`);
    files.push({ ...file, raw, content });
  }
  return { files, omissions: [], diff: null };
}
