import * as z from 'zod';
import { sha256Field } from '../run/fields.ts';

const verifierKey = z.string().regex(/^[^\s+]+\+[0-9a-f]{8}\+[A-Za-z0-9+/]{44}$/);
const text = z.string().min(1);

/** The data of the events in the control stream, and of those in `erasure/<RUN>`. */
export const controlEvents = {
  'ledger.created@1': z.strictObject({
    origin: text,
    format: z.int().positive(),
    key: verifierKey,
    /** Only in a successor that `recover` started. The seals are cited as found, and need not be valid. */
    predecessor: z.strictObject({ by: text, reason: text, seals: z.array(text) }).optional(),
  }),
  'key.rotated@1': z.strictObject({
    key: verifierKey,
    /** A signed note, by the retiring key and the new one, over the tree before this event. */
    succession: text,
  }),
  'authorization.revoked@1': z.strictObject({
    authorization: sha256Field,
    by: text,
    reason: text,
    /** When it was first revoked, if `recover` carried it over from an earlier ledger. */
    since: z.iso.datetime().optional(),
  }),
  'content.erased@1': z.strictObject({
    by: text,
    reason: text,
    /** Content that the run's events retained up to this version is gone. */
    throughVersion: z.int().positive(),
  }),
};

export type ControlData<Type extends keyof typeof controlEvents> = z.infer<(typeof controlEvents)[Type]>;
