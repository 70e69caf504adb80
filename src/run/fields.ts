import * as z from 'zod';
import { SHA256_HEX } from '../proof/sha256.ts';
import { ULID } from './run-stream.ts';

export const sha256Field = z.string().regex(SHA256_HEX, 'expected all 64 lowercase hex characters of a SHA-256');
export const runIdField = z.string().regex(new RegExp(`^${ULID}$`));
export const countField = z.int().min(0);

/** One line of text that says something. */
export function lineField(maxLength: number): z.ZodString {
  return z
    .string()
    .max(maxLength)
    .regex(/\S/, 'expected text that is not blank')
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'expected one line of text, with no control characters');
}
