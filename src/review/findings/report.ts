import * as z from 'zod';
import type { Assessment } from '../../run/events.ts';
import { type Outcome, outcomes } from '../../run/outcome.ts';
import { type Answer, type Finding, findingSchema, verdictSchema } from './answer.ts';

export const reportSchema = z.object({
  schema: z.literal('vouchlog/findings@1'),
  run: z.string(),
  outcome: z.enum(outcomes),
  /** The run has its verdict, and every finding that it counted is here. */
  complete: z.boolean(),
  /** `request` is null for a violation of the JSON Schema, which no model found. */
  findings: z.array(findingSchema.extend({ request: z.int().nullable() })),
  summaries: z.array(z.object({ request: z.int(), verdict: verdictSchema, summary: z.string() })),
});

export type FindingsReport = z.infer<typeof reportSchema>;

export interface Standing {
  readonly run: string;
  readonly outcome: Outcome;
  readonly assessment: Assessment | null;
}

export function isVerdict(outcome: Outcome): boolean {
  return outcome === 'passed' || outcome === 'failed' || outcome === 'inconclusive';
}

/** How many of the findings that a run counted are not among these answers. */
function missingFindings(assessment: Assessment | null, answers: readonly Answer[]): number {
  const counted = Object.values(assessment?.findings ?? {}).reduce((sum, count) => sum + count, 0);
  return answers.reduce((left, { findings }) => left - findings.length, counted);
}

export function reportOf(
  { run, outcome, assessment }: Standing,
  answers: readonly Answer[],
  violations: readonly Finding[],
): FindingsReport {
  return {
    schema: 'vouchlog/findings@1',
    run,
    outcome,
    complete: isVerdict(outcome) && missingFindings(assessment, answers) === 0,
    findings: [
      ...violations.map((finding) => ({ ...finding, request: null })),
      ...answers.flatMap(({ request, findings }) => findings.map((finding) => ({ ...finding, request }))),
    ],
    summaries: answers.map(({ request, verdict, summary }) => ({ request, verdict, summary })),
  };
}

export function answersIn({ findings, summaries }: FindingsReport): Answer[] {
  const answers = new Map(summaries.map((summary) => [summary.request, { ...summary, findings: [] as Finding[] }]));
  for (const { request, ...finding } of findings) answers.get(request ?? -1)?.findings.push(finding);
  return [...answers.values()];
}
