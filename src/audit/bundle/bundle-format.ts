import * as z from 'zod';
import type { SealedEvent } from '../../ledger/leaf.ts';
import { countField, runIdField, sha256Field } from '../../run/fields.ts';

// docs/formats.md specifies this file's format.

export const BUNDLE_SCHEMA = 'vouchlog/bundle@1';

/** How a file shows that it is a bundle, of this version or a later one. */
export const BUNDLE_START = /^\uFEFF?\{"schema":"vouchlog\/bundle@(\d+)"/;

/** An event line holds the leaf as it is, so that it is read without being written again. */
export const EVENT_START = /^\{"seq":(0|[1-9]\d{0,14}),"event":/;

export const bundleHeader = z.strictObject({
  schema: z.literal(BUNDLE_SCHEMA),
  scope: z.enum(['ledger', 'runs']),
  seal: z.string(),
});

const withheld = z.strictObject({ seq: countField, level: z.int().min(0).max(49), hash: sha256Field });
const content = z.strictObject({ run: runIdField, sha256: sha256Field, base64: z.string() });
const end = z.strictObject({ sha256: sha256Field, signed: z.string().nullable() });

/** The lines after the header, other than events. */
export const bundlePart = z.union([z.strictObject({ withheld }), z.strictObject({ content }), z.strictObject({ end })]);

export const bundleLineSchema = z.union([
  bundleHeader,
  z.strictObject({ seq: countField, event: z.looseObject({}) }),
  ...bundlePart.options,
]);

export type BundleHeader = z.infer<typeof bundleHeader>;
export type BundlePart = z.infer<typeof bundlePart>;
export type BundleEnd = z.infer<typeof end>;

export function eventLine({ seq, body }: SealedEvent): string {
  return `{"seq":${seq},"event":${body}}\n`;
}

/** What the ledger's key signs to vouch for a bundle. No seal or key succession starts with this line. */
export function vouchingText(sha256: string): string {
  return `${BUNDLE_SCHEMA}\n${sha256}\n`;
}
