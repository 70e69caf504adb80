import * as z from 'zod';
import { canonicalSha256, isFixed } from '../proof/canonical-json.ts';
import { lineField, sha256Field } from './fields.ts';

const MAX_SECONDS = 14 * 24 * 60 * 60;
const seconds = z.number().min(0.001).max(MAX_SECONDS);
const tokens = z.int().min(1).max(100_000_000);
const globs = z.array(lineField(1000));

const tag = z
  .string()
  .max(400)
  .regex(/^(?:\w[\w.:-]*\/)*\w[\w.-]*:\w[\w.-]*$/, 'expected an explicit name:tag, such as qwen3:4b');

const approval = {
  schema: z.literal('vouchlog/authorization@1'),
  approvedBy: lineField(200),
  expiresAt: z.iso.datetime({ offset: true, error: 'expected a time with its zone, such as 2030-01-01T00:00:00Z' }),
};

const taskGrant = z.strictObject({ names: z.array(lineField(100)).min(1), maxSteps: z.int().min(1).max(1000) });

export const executionPolicySchema = z.strictObject({
  schema: z.literal('projectbuddy/ollama-execution@1'),
  modelDigest: sha256Field,
  mode: z.literal('cpu-only'),
  threads: z.int().min(1).max(8),
});

export const modelAuthorizationSchema = z
  .strictObject({
    ...approval,
    model: z.strictObject({ tag, digest: sha256Field }),
    execution: executionPolicySchema,
    budget: z.strictObject({ contextTokens: tokens, outputTokens: tokens }),
    lifecycle: z.strictObject({
      totalSeconds: seconds,
      requestSeconds: seconds,
      maxRequests: z.int().min(1).max(1_000_000),
      maxRetries: z.int().min(0).max(100),
    }),
    disclosure: z.strictObject({
      include: globs,
      exclude: globs.optional(),
      images: z.boolean(),
      retain: z.enum(['hashes', 'content']),
    }),
    instructions: z
      .string()
      .regex(/^[^\0\p{Cs}]*$/u, 'expected text')
      .optional(),
    task: taskGrant.optional(),
  })
  .refine(({ model, execution }) => execution.modelDigest === model.digest, {
    path: ['execution', 'modelDigest'],
    error: 'expected the same digest as model.digest',
  });

/** For a task whose agent is not Ollama. */
export const taskAuthorizationSchema = z.strictObject({ ...approval, task: taskGrant });

export const authorizationSchema = z.union([modelAuthorizationSchema, taskAuthorizationSchema]);

export type ModelAuthorization = z.infer<typeof modelAuthorizationSchema>;
export type Authorization = z.infer<typeof authorizationSchema>;

let last: { text: string; id: string; fixed?: Authorization } = { text: '', id: '' };

/** Most runs have the same document as the one before, and telling that is five times as quick as hashing it. */
export function idOf(authorization: Authorization): string {
  if (authorization === last.fixed) return last.id;
  const text = JSON.stringify(authorization);
  if (text !== last.text) last = { text, id: canonicalSha256(authorization) };
  if (isFixed(authorization)) last.fixed = authorization;
  return last.id;
}

export function approvesModel(authorization: Authorization): authorization is ModelAuthorization {
  return 'model' in authorization;
}
