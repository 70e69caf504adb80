import { posix } from 'node:path';
import { sha256 } from '../../proof/sha256.ts';
import { approvalOf, type Disclosure, isDependency } from './approval.ts';
import { classify } from './classify.ts';
import { type CollectedFile, type Evidence, inPathOrder, type Omission, type OmissionReason } from './evidence.ts';
import { Git, type TreeChange, type TreeEntry } from './git.ts';
import { hunksOf } from './hunks.ts';
import { notApproved, sizeGuard } from './refusals.ts';
import type { Root } from './root.ts';

export interface Revisions {
  readonly base: string;
  /** Default: HEAD. */
  readonly head?: string | undefined;
}

/** `shown` is the side that the run records: the new one, or for a deletion the old. */
interface FileChange extends TreeChange {
  readonly shown: TreeEntry;
}

const NOT_FILES: Readonly<Record<string, OmissionReason>> = { '120000': 'symlink', '160000': 'submodule' };

/** The approved part of what `head` changed since it left `base`, at and under `paths`. */
export async function collectChange(
  root: Root,
  paths: readonly string[],
  disclosure: Disclosure,
  { base, head = 'HEAD' }: Revisions,
): Promise<Evidence> {
  const named = new Set(paths.map((given) => root.named(given) ?? raise(notApproved(given, 'outside-root'))));
  const git = new Git(root.real);
  const prefix = await git.prefix();
  const diff = await git.commits(base, head);
  const approval = approvalOf(disclosure);
  const omissions: Omission[] = [];
  const omit = (path: string, reason: OmissionReason): void => {
    if (named.has(path)) throw notApproved(path, reason);
    omissions.push({ path, reason });
  };
  const objection = ({ path, mode }: TreeEntry): OmissionReason | undefined => {
    if (path.startsWith('../')) return 'outside-root';
    if (path.includes('\ufffd')) return 'not-utf8';
    return approval.objection(path) ?? NOT_FILES[mode];
  };
  const fromRoot = (entry?: TreeEntry): TreeEntry | undefined =>
    entry && { ...entry, path: posix.relative(`/${prefix}`, `/${entry.path}`) };

  const approved: FileChange[] = [];
  for (const sides of await git.changes(diff.base, diff.head)) {
    for (const change of approvedApart(fromRoot(sides.before), fromRoot(sides.after), objection)) {
      const { path } = change.shown;
      const below = belowNamed(path, named) ?? (change.before && belowNamed(change.before.path, named));
      if (below === undefined) continue;
      const reason = isDependency(below) ? 'dependency' : objection(change.shown);
      if (reason) omit(path, reason);
      else approved.push(change);
    }
  }

  const blobs = await readBlobs(git, approved);
  const files: CollectedFile[] = [];
  for (const change of approved) {
    const file = fileOf(change, blobs, disclosure.images);
    if (typeof file === 'string') omit(change.shown.path, file);
    else files.push(file);
  }
  return { files: inPathOrder(files), omissions: inPathOrder(omissions), diff };
}

function raise(error: Error): never {
  throw error;
}

/** Where only one side of a change is approved, it is an addition or a deletion: the other side must not leave. */
function approvedApart(
  before: TreeEntry | undefined,
  after: TreeEntry | undefined,
  objection: (entry: TreeEntry) => unknown,
): FileChange[] {
  if (before && after && !objection(before) && !objection(after)) return [{ before, after, shown: after }];
  const added = after ? [{ after, shown: after }] : [];
  return before && !(after && objection(before)) ? [{ before, shown: before }, ...added] : added;
}

/** The rest of a path below the nearest named one, or undefined if it lies under none. */
export function belowNamed(path: string, named: ReadonlySet<string>): string | undefined {
  for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) {
    if (named.has(path.slice(0, end))) return path.slice(end);
  }
  return named.has('') ? path : undefined;
}

async function readBlobs(git: Git, changes: readonly FileChange[]): Promise<Map<string, Buffer>> {
  const entries = changes.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
  const paths = new Map(entries.map(({ object, path }) => [object, path]));
  const objects = [...paths.keys()];
  const sizes = await git.sizes(objects);
  const count = sizeGuard();
  for (const [index, path] of [...paths.values()].entries()) count(path, sizes[index] as number);
  return git.blobs(objects);
}

function fileOf(change: FileChange, blobs: Map<string, Buffer>, images: boolean): CollectedFile | OmissionReason {
  const { before, after, shown } = change;
  const blob = ({ object }: TreeEntry): Buffer => blobs.get(object) as Buffer;
  const raw = blob(shown);
  const entry = { path: shown.path, sha256: sha256(raw), bytes: raw.length, raw };
  const content = classify(raw, images);
  if (typeof content === 'string') return content;
  if (content.kind === 'image') return after ? { ...entry, content } : 'binary';
  if (!after) {
    return { ...entry, deleted: true, content: { kind: 'diff', change: 'deleted', ...hunksOf(content.text, '') } };
  }
  const old = before && classify(blob(before), false);
  const oldText = typeof old === 'object' && old.kind === 'text' ? old.text : '';
  return { ...entry, content: { kind: 'diff', change: described(before, after), ...hunksOf(oldText, content.text) } };
}

function described(before: TreeEntry | undefined, after: TreeEntry): string {
  if (!before) return 'added';
  const what = before.path === after.path ? 'modified' : `renamed from ${before.path}`;
  return before.mode === after.mode ? what : `${what}, mode ${before.mode} to ${after.mode}`;
}
