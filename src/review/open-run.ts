import { type Content, type Entry, Journal } from '../inference/journal.ts';
import { evidenceListed, requestsPlanned } from '../inference/plan-facts.ts';
import { resumability, resumeRun } from '../inference/resume-run.ts';
import type { LoadedRun } from '../ledger/load-run.ts';
import type { Recorder } from '../ledger/recorder.ts';
import type { Refusal } from '../run/refusal.ts';
import { countOmissions } from './evidence/evidence.ts';
import { controlsAgainst, type PreparedReview, scopeOf } from './prepare-review.ts';

export interface Start {
  readonly labels?: Readonly<Record<string, string>> | undefined;
  /** The run to continue. */
  readonly stored: LoadedRun | undefined;
  /** Why the endpoint may not be used, if it may not. */
  readonly barred: Refusal | null;
}

/** The journal of a new run with its controls bound, of a resumed one, or of a refusal. */
export function openRun(
  ledger: Recorder,
  prepared: PreparedReview,
  { labels, stored, barred }: Start,
): Promise<Journal> {
  const { kind, authorization, refusal } = prepared;
  const opening = { kind, authorization, labels };
  if (!stored) {
    const entries = barred ? [barred] : entriesOf(prepared);
    return Journal.open(ledger, { ...opening, entries, content: contentOf(prepared) });
  }
  const controls = controlsAgainst(stored.state, prepared);
  // Where a changed control is what stopped the plan, the change is what the user needs to hear.
  const ground = barred ?? (resumability(stored, controls).obstacle ? null : refusal);
  if (authorization.valid && !ground) return resumeRun(ledger, stored, controls, opening);
  const resume = { run: stored.state.run, changed: [] };
  return Journal.open(ledger, { ...opening, entries: ground ? [{ ...ground, resume }] : [] });
}

function entriesOf(prepared: PreparedReview): Entry[] {
  const { evidence, candidate, requests, refusal } = prepared;
  const listed: Entry[] = evidence ? evidenceListed(evidence.files, countOmissions(evidence)) : [];
  if (refusal) return [...listed, refusal];
  const images = evidence?.files.some(({ content }) => content.kind === 'image') ?? false;
  return [
    ...listed,
    ...(candidate ? [{ type: 'config.checked@1', data: candidate.check } as const] : []),
    ...requestsPlanned(requests ?? [], images),
    { type: 'review.bound@1', data: scopeOf(prepared) },
  ];
}

function contentOf({ evidence, candidate }: PreparedReview): Content {
  const content = new Map(evidence?.files.map(({ sha256, raw }) => [sha256, raw]));
  if (candidate) content.set(candidate.check.candidate, candidate.bytes).set(candidate.check.schema, candidate.schema);
  return content;
}
