import * as z from 'zod';
import { authorizationSchema } from './authorization.ts';
import { episodeEvents } from './episode.ts';
import { countField, lineField, sha256Field } from './fields.ts';
import { hot } from './hot-schema.ts';
import { refusalSchema } from './refusal.ts';

export const RULES_VERSION = 1;
export const kinds = ['review', 'source-config', 'task', 'gateway'] as const;
export const routes = ['/api/chat', '/api/generate', '/api/embed'] as const;

export const labelsSchema = z
  .record(
    z.string().regex(/^[A-Za-z0-9][\w./-]{0,63}$/),
    z
      .string()
      .max(400)
      .regex(/^[^\p{Cc}\p{Cs}]*$/u),
  )
  .refine((labels) => Object.keys(labels).length <= 32);

/** The process that drives a run. `host` is a hash: it tells whether `pid` means anything here, and no more. */
const owner = z.strictObject({ host: z.string().max(64), pid: countField, started: z.string().max(32).nullable() });

export const evidenceFileSchema = z.strictObject({
  path: z.string().min(1).max(4096),
  sha256: sha256Field,
  bytes: countField,
  deleted: z.literal(true).optional(),
});

export const assessmentSchema = z.strictObject({
  verdict: z.enum(['pass', 'fail', 'inconclusive']),
  findings: z.strictObject({ blocking: countField, warning: countField, info: countField }),
});

const commit = z.string().regex(/^[0-9a-f]{40}(?:[0-9a-f]{24})?$/);
export const diffSchema = z.strictObject({ base: commit, head: commit });
export const configCheckSchema = z.strictObject({ schema: sha256Field, candidate: sha256Field, errors: countField });
export const residencySchema = z.enum(['cpu', 'gpu', 'not-observed']);
export const completionSchema = z.enum(['confirmed', 'unconfirmed', 'not-sent']);
export const omittedSchema = z.record(z.string().regex(/^[a-z0-9-]{1,40}$/), countField);

export const gatewayCallSchema = z.strictObject({
  /** The route that the client called, which may be an OpenAI one. */
  route: lineField(100),
  stream: z.boolean(),
  /** The caller's fields that were left out of the request, such as `keep_alive`. */
  dropped: z.array(lineField(100)).max(64),
});

const daemonText = z.string().max(100);
const daemonTag = z.string().max(400);
const flight = z.enum(['preflight', 'postflight']);

/** Milliseconds of `lifecycle.totalSeconds` used so far, on a monotonic clock. */
const spentMs = countField;

/** The data of every event that a run's stream may hold. None says "passed": outcomes are derived. */
export const runEvents = {
  'run.opened@1': z.strictObject({
    kind: z.enum(kinds),
    labels: labelsSchema,
    rules: z.literal(RULES_VERSION),
    owner: owner.nullable(),
  }),
  'authorization.recorded@1': z.strictObject({ id: sha256Field, document: authorizationSchema }),
  'authorization.rejected@1': z.strictObject({ sha256: sha256Field, bytes: countField }),
  'evidence.listed@1': z.strictObject({ files: z.array(evidenceFileSchema), omitted: omittedSchema }),
  'config.checked@1': configCheckSchema,
  'requests.planned@1': z.strictObject({ requests: z.array(sha256Field).min(1), images: z.boolean() }),
  'review.bound@1': z.strictObject({ prompt: z.int().min(1), diff: diffSchema.nullable(), weights: z.boolean() }),
  'call.bound@1': gatewayCallSchema,
  'weights.checked@1': z.strictObject({ bytes: countField, mismatch: lineField(500).nullable() }),
  'identity.observed@1': z.discriminatedUnion('status', [
    z.strictObject({
      stage: flight,
      status: z.literal('found'),
      tag: daemonTag,
      digest: sha256Field,
      modifiedAt: daemonText,
      residency: residencySchema.optional(),
    }),
    z.strictObject({ stage: flight, status: z.enum(['missing', 'ambiguous', 'not-local']) }),
    z.strictObject({ stage: flight, status: z.literal('unavailable'), cause: z.string().max(500) }),
  ]),
  'daemon.observed@1': z.strictObject({
    version: daemonText,
    contextLength: countField.nullable(),
    capabilities: z.array(daemonText).max(16),
    resident: z
      .array(z.strictObject({ tag: daemonTag, digest: daemonText, size: countField, sizeVram: countField }))
      .max(32)
      .nullable(),
  }),
  'attempt.started@1': z.strictObject({
    request: countField,
    route: z.enum(routes),
    sha256: sha256Field,
    bytes: countField,
    options: z.strictObject({ num_gpu: z.int(), num_thread: z.int(), num_ctx: z.int(), num_predict: z.int() }),
    spentMs,
  }),
  'attempt.ended@1': z.strictObject({
    result: z.enum(['answered', 'connection-failed', 'deadline', 'aborted', 'oversized']),
    status: z.int().nullable(),
    completion: completionSchema,
    reply: z.strictObject({ sha256: sha256Field, bytes: countField }).nullable(),
    /** Part of the reply was streamed to a client ahead of the postflight. */
    released: z.boolean(),
    spentMs,
  }),
  'reply.accepted@1': z.strictObject({ request: countField, assessment: assessmentSchema.nullable(), spentMs }),
  ...episodeEvents,
  'run.refused@1': refusalSchema.extend({ spentMs }),
  'run.interrupted@1': z.strictObject({ cause: z.enum(['signal', 'disconnect', 'error']), spentMs }),
  'run.resumed@1': z.strictObject({ owner }),
  'run.closed@1': z.strictObject({}),
} as const;

export type FactType = keyof typeof runEvents;
export type DataOf<Type extends FactType> = z.infer<(typeof runEvents)[Type]>;
export type Fact = { [Type in FactType]: { readonly type: Type; readonly data: DataOf<Type> } }[FactType];

export type Kind = (typeof kinds)[number];
export type Route = (typeof routes)[number];
export type Owner = z.infer<typeof owner>;
export type EvidenceFile = z.infer<typeof evidenceFileSchema>;
export type Assessment = z.infer<typeof assessmentSchema>;
export type Residency = z.infer<typeof residencySchema>;
export type Completion = z.infer<typeof completionSchema>;
export type Observation = DataOf<'identity.observed@1'>;

/** Why a type and its data are not a fact of a run, if they are not. */
export function malformation(type: string, data: unknown): string | undefined {
  if (!Object.hasOwn(runEvents, type)) return 'a run has no such type of event';
  const schema = runEvents[type as FactType];
  if (hot(schema).validate(data, { jitless: true })) return undefined;
  const [issue] = schema.safeParse(data).error?.issues ?? [];
  return issue && `its data is malformed at ${['data', ...issue.path].join('.')} (${issue.message})`;
}
