import * as z from 'zod';
import { agentNameSchema, seedSchema, taskNameSchema } from './episode-events.ts';

/** Keeps a plan within one leaf. */
export const MAX_SEED_RANGES = 500;

/** The stream `suite/<id>` holds the plan, recorded before the first run. Each run names the id when it starts. */
export const suiteEvents = {
  'suite.planned@1': z.strictObject({
    task: taskNameSchema,
    agent: agentNameSchema,
    /** Inclusive ranges that do not overlap, in the order in which they run. */
    seeds: z
      .array(z.strictObject({ from: seedSchema, to: seedSchema }))
      .min(1)
      .max(MAX_SEED_RANGES),
    planned: z.int().min(1),
  }),
};

export type SuitePlan = z.infer<(typeof suiteEvents)['suite.planned@1']>;
