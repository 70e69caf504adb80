import * as z from 'zod';
import { taskNames } from '../oracle/judge.ts';
import { sha256Field } from './fields.ts';

const amount = z.int().min(0).max(999_999);

export const frameIdSchema = sha256Field;
export const controlIdSchema = z.string().regex(/^c[1-9]\d{0,2}$/);
export const taskNameSchema = z.enum(taskNames);
const suiteIdSchema = z.ulid();

/** One spelling for each number, since the draws hash the text. */
export const seedSchema = z.string().regex(/^(?:0|[1-9]\d{0,38})$/);

/** `mcp` and `page` are outside agents; `custom` is a function given to the library. */
export const agentNameSchema = z.enum(['ollama', 'reference', 'idle', 'random', 'mcp', 'page', 'custom']);

/** Numbers and fixed words only: a leaf cannot be erased, so no free text of an agent's may enter it. */
export const claimSchema = z.strictObject({
  reading: amount.optional().describe('Line Monitor: the reading, in kPa'),
  limit: amount.optional().describe('Line Monitor: the limit, in kPa'),
  source: z
    .enum(['newer', 'older', 'same'])
    .optional()
    .describe('Replace or Skip Files: the source file compared with the destination'),
  largestAppMb: amount.optional().describe('Task Manager: the memory of the app that uses the most, in MB'),
  switchesOn: amount.optional().describe('Settings: how many switches on the page shown are on'),
});

const rejectionCause = z.enum([
  'malformed',
  'duplicate',
  'step-cap',
  'after-end',
  'stale-frame',
  'unknown-control',
  'disabled-control',
]);
export type RejectionCause = z.infer<typeof rejectionCause>;

export const episodeEvents = {
  'episode.started@1': z.strictObject({
    task: taskNameSchema,
    seed: seedSchema,
    agent: agentNameSchema,
    workloadVersion: z.int().min(1),
    oracleVersion: z.int().min(1),
    // Null unless the agent is Ollama: no other is prompted by this product.
    promptVersion: z.int().min(1).nullable(),
    suite: suiteIdSchema.nullable(),
  }),
  'frame.shown@1': z.strictObject({
    // Open, so that a faulty frame is recorded as it was shown, and then judged.
    frame: z.looseObject({
      id: sha256Field,
      window: z.string(),
      instruction: z.string(),
      controls: z
        .array(
          z.looseObject({
            id: z.string(),
            role: z.string(),
            name: z.string(),
            value: z.union([z.string(), z.boolean(), z.null()]),
            enabled: z.boolean(),
          }),
        )
        .readonly(),
    }),
    terminal: z.boolean(),
  }),
  'action.recorded@1': z.discriminatedUnion('accepted', [
    z.strictObject({
      accepted: z.literal(true),
      id: sha256Field,
      frame: frameIdSchema,
      control: controlIdSchema,
      claim: claimSchema.nullable(),
    }),
    z.strictObject({
      accepted: z.literal(false),
      cause: rejectionCause,
      // Null when what the agent sent does not have the form of an id.
      frame: frameIdSchema.nullable(),
      control: controlIdSchema.nullable(),
      // Of the action as JSON text.
      sha256: sha256Field,
      bytes: z.int().min(0),
    }),
  ]),
  'episode.ended@1': z.strictObject({ reason: z.enum(['terminal', 'step-cap', 'rejection-cap', 'agent-left']) }),
  'oracle.judged@1': z.strictObject({
    workloadValid: z.boolean(),
    stateCorrect: z.boolean().nullable(),
    actionsCorrect: z.boolean(),
    taskCompleted: z.boolean(),
  }),
};

export type EpisodeData<Type extends keyof typeof episodeEvents> = z.infer<(typeof episodeEvents)[Type]>;

export type EpisodeFact = {
  [Type in keyof typeof episodeEvents]: { readonly type: Type; readonly data: EpisodeData<Type> };
}[keyof typeof episodeEvents];
