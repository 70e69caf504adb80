import * as z from 'zod';
import { executionPolicySchema } from './authorization.ts';
import { episodeEvents } from './episode.ts';
import {
  assessmentSchema,
  completionSchema,
  configCheckSchema,
  diffSchema,
  evidenceFileSchema,
  gatewayCallSchema,
  kinds,
  labelsSchema,
  omittedSchema,
  residencySchema,
} from './events.ts';
import { countField, runIdField, sha256Field } from './fields.ts';
import { outcomes } from './outcome.ts';
import { refusalCodes, refusalSchema, stages } from './refusal.ts';

const model = z.strictObject({ tag: z.string(), digest: sha256Field }).nullable();

export const receiptSchema = z.strictObject({
  schema: z.literal('vouchlog/receipt@1'),
  run: runIdField,
  kind: z.enum(kinds),
  labels: labelsSchema,
  outcome: z.enum(outcomes),
  final: z.boolean(),
  asOf: z.strictObject({ version: countField, leaf: sha256Field }),
  startedAt: z.string(),
  endedAt: z.string().nullable(),
  refusal: refusalSchema.nullable(),
  stops: z.array(
    z.strictObject({
      code: z.enum([...refusalCodes, 'interrupted', 'crashed']),
      stage: z.enum(stages).nullable(),
      message: z.string(),
      unconfirmedRequest: countField.nullable(),
    }),
  ),
  binding: sha256Field.nullable(),
  authorization: z.strictObject({ id: sha256Field, approvedBy: z.string(), expiresAt: z.string() }).nullable(),
  model: z.strictObject({
    approved: model,
    before: model,
    after: model,
    weights: z.enum(['verified', 'mismatch', 'not-checked']),
  }),
  execution: z.strictObject({
    policy: executionPolicySchema.nullable(),
    requested: z.strictObject({ num_gpu: z.int(), num_thread: z.int() }).nullable(),
    residency: residencySchema,
    enforcement: z.literal('not-attested'),
    exclusivity: z.literal('not-attested'),
  }),
  evidence: z.strictObject({
    sha256: sha256Field.nullable(),
    files: z.array(evidenceFileSchema),
    omitted: omittedSchema,
  }),
  requests: z.array(z.strictObject({ sha256: sha256Field, attempts: countField, serverCompletion: completionSchema })),
  assessment: assessmentSchema.nullable(),
  oracle: episodeEvents['oracle.judged@1'].nullable(),
  diff: diffSchema.nullable(),
  config: configCheckSchema.nullable(),
  task: episodeEvents['episode.started@1'].nullable(),
  gateway: gatewayCallSchema.extend({ releasedBeforePostflight: z.boolean() }).nullable(),
});

export type Receipt = z.infer<typeof receiptSchema>;
