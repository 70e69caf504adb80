import * as z from 'zod';
import { runIdField } from './fields.ts';

export const refusalCodes = [
  'authorization-invalid',
  'authorization-expired',
  'authorization-revoked',
  'execution-policy-invalid',
  'endpoint-not-loopback',
  'daemon-unsupported',
  'model-not-local',
  'model-not-approved',
  'model-in-use',
  'model-lacks-vision',
  'identity-unavailable',
  'identity-missing',
  'identity-ambiguous',
  'identity-mismatch',
  'identity-changed',
  'evidence-not-approved',
  'evidence-empty',
  'evidence-unsupported',
  'task-not-approved',
  'budget-exceeded',
  'deadline-exceeded',
  'transport-failed',
  'request-invalid',
  'reply-invalid',
  'checkpoint-mismatch',
  'checkpoint-invalid',
  'control-substituted',
  'route-not-allowed',
] as const;

export const stages = [
  'authorization',
  'endpoint',
  'evidence',
  'plan',
  'resume',
  'weights',
  'request',
  'preflight',
  'transport',
  'postflight',
  'reply',
] as const;

const MAX_MESSAGE_LENGTH = 2000;
export const MAX_CHANGES_RECORDED = 25;
export const MAX_CHANGE_LENGTH = 300;

export const refusalSchema = z.strictObject({
  code: z.enum(refusalCodes),
  stage: z.enum(stages),
  /** Always our own words: it is stored for ever, so it never quotes evidence, a model or a daemon. */
  message: z.string().max(MAX_MESSAGE_LENGTH),
  /** For a refused resume: the run that was to be continued, and the controls that differ from its own. */
  resume: z
    .strictObject({ run: runIdField, changed: z.array(z.string().max(MAX_CHANGE_LENGTH)).max(MAX_CHANGES_RECORDED) })
    .optional(),
});

export type Refusal = z.infer<typeof refusalSchema>;
export type RefusalCode = Refusal['code'];
export type Stage = Refusal['stage'];

/** Text cut to a length that an event can hold. */
export function clipped(text: string, maxLength: number): string {
  const cut = text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text;
  return cut.toWellFormed().replaceAll('\0', '\ufffd');
}

export function refusal(code: RefusalCode, stage: Stage, message: string): Refusal {
  return { code, stage, message: clipped(message, MAX_MESSAGE_LENGTH) };
}
