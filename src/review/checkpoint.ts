import { resumability } from '../inference/resume-run.ts';
import type { LedgerReader } from '../ledger/ledger-reader.ts';
import { loadRun } from '../ledger/load-run.ts';
import type { RefusalCode } from '../run/refusal.ts';
import type { CandidateFiles } from './candidate.ts';
import { besideLedger, controlsAgainst, prepareReview, type ReviewInputs } from './prepare-review.ts';

export interface Checkpoint {
  readonly run: string;
  readonly valid: boolean;
  /** The code with which a resume would be refused, and its message. Null if the checkpoint is valid. */
  readonly reason: RefusalCode | null;
  readonly message: string | null;
  /** How many requests have an accepted reply, and how many are planned. */
  readonly done: number;
  readonly total: number;
  /** The controls that differ from the run's own. */
  readonly changed: readonly string[];
}

/** Could this run be resumed now and, if `inputs` are given, with them? It sends and records nothing. */
export async function checkpoint(
  ledger: LedgerReader,
  run: string,
  inputs?: ReviewInputs,
  files?: CandidateFiles,
): Promise<Checkpoint> {
  const stored = await loadRun(await ledger.view(), run);
  const { state } = stored;
  const prepared = inputs && (await prepareReview(besideLedger(ledger, inputs), files));
  const { obstacle, changed } = resumability(stored, prepared && controlsAgainst(state, prepared));
  const ground =
    prepared?.authorization.valid === false ? prepared.authorization.refusal : (obstacle ?? prepared?.refusal);
  return {
    run: state.run,
    valid: !ground,
    reason: ground?.code ?? null,
    message: ground?.message ?? null,
    done: state.accepted,
    total: state.requests.length,
    changed,
  };
}
