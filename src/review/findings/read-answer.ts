import * as z from 'zod';
import type { Reading } from '../../inference/governed-call.ts';
import type { Reply } from '../../ollama/reply.ts';
import { JsonError, parseJson } from '../../proof/parse-json.ts';
import type { Assessment } from '../../run/events.ts';
import type { Shown } from '../plan/plan-requests.ts';
import { type Answer, type Finding, findingSchema, verdictSchema } from './answer.ts';

const replySchema = z.strictObject({
  findings: z.array(z.strictObject(findingSchema.omit({ lines: true }).shape)),
  summary: z.string(),
  verdict: verdictSchema,
});

/** Validates what the model said to request number `request`, which showed it `shown`. */
export function readAnswer(reply: Reply, request: number, shown: readonly Shown[]): Reading<Answer> {
  if (reply.doneReason === 'length') {
    return { problem: 'it was cut off at budget.outputTokens, so the review needs an approval with more' };
  }
  if (reply.doneReason !== 'stop' || reply.toolCalls > 0) return { problem: 'the model did not stop with an answer' };

  let value: unknown;
  try {
    value = parseJson(reply.content);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    return { problem: `its content has ${error.problem}` };
  }
  const said = replySchema.safeParse(value).data;
  if (!said) return { problem: 'it does not have exactly the findings, summary and verdict that were asked for' };

  const sections = new Map(shown.map((section) => [section.path, section]));
  const counts: Assessment['findings'] = { blocking: 0, warning: 0, info: 0 };
  const findings: Finding[] = [];
  for (const finding of said.findings) {
    const section = sections.get(finding.evidence);
    if (!section) return { problem: 'a finding cites evidence that was not in the request' };
    counts[finding.severity]++;
    findings.push({ ...finding, ...(section.lines && { lines: section.lines }) });
  }
  const { summary, verdict } = said;
  if (verdict === 'pass' && counts.blocking > 0) return { problem: 'it passes in spite of a blocking finding' };
  if (verdict === 'fail' && counts.blocking === 0) return { problem: 'it fails without a blocking finding' };
  return { value: { request, verdict, summary, findings }, assessment: { verdict, findings: counts } };
}
