import type { EvidenceFile } from '../../run/events.ts';

/** Why something found under the named paths was not sent. */
export const omissionReasons = {
  'not-approved': 'no glob of disclosure.include matches it',
  excluded: 'the authorization excludes it',
  ignored: 'a .gitignore covers it',
  dotfile: 'its name starts with a dot, so a walk passes it by and only a glob that spells the dot out approves it',
  dependency: 'it lies in node_modules',
  binary: 'it is binary (it holds a NUL byte), and only text, PNG and JPEG are evidence',
  'not-utf8': 'its text or name is not UTF-8; save it as UTF-8',
  image: 'it is an image, and disclosure.images is false',
  symlink: 'it is a link in a change, or one that does not lead to an approved file inside the root',
  special: 'it is not a regular file',
  submodule: 'it is a submodule',
  'outside-root': 'it lies outside the root',
  output: 'this command writes it',
} as const;

export type OmissionReason = keyof typeof omissionReasons;

export interface Omission {
  /** A folder that was not entered ends with a slash, and counts once. */
  readonly path: string;
  readonly reason: OmissionReason;
}

export interface LineRange {
  readonly from: number;
  readonly to: number;
}

export type Content =
  | { readonly kind: 'text'; readonly text: string }
  | { readonly kind: 'image'; readonly width: number; readonly height: number }
  /** `text` holds unified hunks, and `lines` the span of the new file that they touch. */
  | { readonly kind: 'diff'; readonly text: string; readonly change: string; readonly lines?: LineRange };

/** Its path is relative to the root, with forward slashes. */
export interface CollectedFile extends EvidenceFile {
  /** The bytes that were hashed. */
  readonly raw: Buffer;
  readonly content: Content;
}

export interface Evidence {
  /** Both lists are in path order. */
  readonly files: readonly CollectedFile[];
  readonly omissions: readonly Omission[];
  readonly diff: { readonly base: string; readonly head: string } | null;
}

/** By code unit: a locale must not change the requests. */
export function inPathOrder<T extends { readonly path: string }>(entries: Iterable<T>): T[] {
  return [...entries].sort((a, b) => (a.path < b.path ? -1 : Number(a.path > b.path)));
}

/** Omissions that the approver chose. That `src/**` passes over `src/.lib/run.js` as a dotfile is not one. */
const UNAPPROVED: readonly OmissionReason[] = ['not-approved', 'excluded', 'outside-root'];

/** A change that touches files, none of them approved. An empty change is not one: its base is probably wrong. */
export function isOutOfScope({ diff, files, omissions }: Evidence): boolean {
  return (
    !!diff && files.length === 0 && omissions.length > 0 && omissions.every(({ reason }) => UNAPPROVED.includes(reason))
  );
}

export function manifestOf({ files }: Evidence): EvidenceFile[] {
  return files.map(({ content: _content, raw: _raw, ...entry }) => entry);
}

export function countOmissions({ omissions }: Pick<Evidence, 'omissions'>): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { reason } of omissions) counts[reason] = (counts[reason] ?? 0) + 1;
  return counts;
}

/** Such as "2 binary, 1 dotfile". */
export function tallyOmissions(omissions: readonly Omission[]): string {
  return Object.entries(countOmissions({ omissions }))
    .map(([reason, count]) => `${count} ${reason}`)
    .join(', ');
}
