import { resolve } from 'node:path';
import { readInput, writeOutput } from '../files.ts';
import { sha256 } from '../proof/sha256.ts';
import type { DataOf } from '../run/events.ts';
import type { Receipt } from '../run/receipt-schema.ts';
import { checkConfig } from './check-config.ts';
import { Root } from './evidence/root.ts';
import type { Finding } from './findings/answer.ts';

/** Paths from the working folder. */
export interface CandidateFiles {
  readonly config: string;
  readonly schema: string;
  /** Where the candidate goes if it passes. */
  readonly out?: string | undefined;
}

/** A configuration, read once: these bytes are checked, reviewed and written. */
export interface Candidate {
  /** From the root where it lies inside it, and otherwise as given. */
  readonly path: string;
  readonly bytes: Buffer;
  readonly schema: Buffer;
  readonly out: string | undefined;
  /** The first of them; `check` counts them all. */
  readonly violations: readonly Finding[];
  readonly check: DataOf<'config.checked@1'>;
}

/** Each request holds the whole candidate, so this is a million tokens of context. */
const MAX_CANDIDATE_BYTES = 2 ** 20;
const MAX_VIOLATIONS_LISTED = 1000;

export const receiptPathOf = (out: string): string => `${out}.receipt.json`;

export async function readCandidate(files: CandidateFiles, root: string | undefined): Promise<Candidate> {
  const bytes = await readInput(files.config, 'configuration', MAX_CANDIDATE_BYTES);
  const schema = await readInput(files.schema, 'JSON Schema');
  const path = new Root(root).pathOf(resolve(files.config)) ?? files.config;
  const claims = await checkConfig(bytes, schema);
  const violations = claims
    .slice(0, MAX_VIOLATIONS_LISTED)
    .map((claim): Finding => ({ claim, evidence: path, severity: 'blocking' }));
  const check = { schema: sha256(schema), candidate: sha256(bytes), errors: claims.length };
  return { path, bytes, schema, out: files.out, violations, check };
}

/** The receipt goes first, so that no crash leaves a configuration that nothing vouches for. */
export async function publishCandidate({ bytes, out }: Candidate, receipt: Receipt): Promise<void> {
  if (out === undefined || receipt.outcome !== 'passed') return;
  await writeOutput(receiptPathOf(out), `${JSON.stringify(receipt, null, 2)}\n`);
  await writeOutput(out, bytes);
}
