import * as z from 'zod';
import { SHA256_HEX } from '../proof/sha256.ts';

/** Text from the daemon that may reach the ledger or a terminal. */
export const recordable = (maxLength: number): z.ZodString =>
  z
    .string()
    .min(1)
    .max(maxLength)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u);

const tag = recordable(400);
const digest = z.string().regex(SHA256_HEX);
const count = z.int().nonnegative();
const remote = { remote_host: z.string().nullish(), remote_model: z.string().nullish() };

// Later releases add fields, so every object is open.
export const versionShape = z.looseObject({ version: recordable(100) });

export const tagsShape = z.looseObject({
  models: z.array(
    z.looseObject({
      name: tag,
      model: tag.optional(),
      digest,
      modified_at: recordable(100),
      size: count.optional(),
      ...remote,
    }),
  ),
});

export const psShape = z.looseObject({
  models: z.array(z.looseObject({ name: tag, digest, size: count, size_vram: count })),
});

export const showShape = z.looseObject({
  capabilities: z.array(recordable(100)).max(64).nullish(),
  model_info: z.record(z.string(), z.unknown()).nullish(),
  ...remote,
});

/** Whether an inventory entry, a description or a reply says that another machine runs the model. */
export function isRemote(value: { readonly remote_host?: unknown; readonly remote_model?: unknown }): boolean {
  return Boolean(value.remote_host || value.remote_model);
}
