import * as z from 'zod';
import { assessmentSchema } from '../../run/events.ts';

export const verdictSchema = assessmentSchema.shape.verdict;

export const findingSchema = z.object({
  claim: z.string(),
  /** The path of the file. */
  evidence: z.string(),
  severity: z.enum(['blocking', 'warning', 'info']),
  /** What the model was shown of the file, if that was a part or a diff. */
  lines: z.object({ from: z.int(), to: z.int() }).optional(),
});

export type Finding = z.infer<typeof findingSchema>;

/** What the model said to one request. The ledger's events hold only its verdict and counts. */
export interface Answer {
  /** Its index in the receipt's `requests`. */
  readonly request: number;
  readonly verdict: z.infer<typeof verdictSchema>;
  readonly summary: string;
  readonly findings: readonly Finding[];
}
