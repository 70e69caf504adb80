import type { Disclosure } from './approval.ts';
import type { Revisions } from './collect-change.ts';
import { collectFiles } from './collect-files.ts';
import type { Evidence } from './evidence.ts';
import { Root } from './root.ts';

export interface EvidenceSource {
  /** Files and folders. Default: the whole root. */
  readonly paths?: readonly string[] | undefined;
  /** The folder that globs and recorded paths are relative to. Default: the working folder. */
  readonly root?: string | undefined;
  /** Take the change between two commits instead of the files on disk. */
  readonly diff?: Revisions | undefined;
  /** Files that the caller will write, which must not become evidence when the run is resumed or repeated. */
  readonly outputs?: readonly string[] | undefined;
}

/** Reads what a disclosure lets leave. The same files give the same evidence on any machine. */
export async function collectEvidence(disclosure: Disclosure, source: EvidenceSource): Promise<Evidence> {
  const root = new Root(source.root);
  const paths = source.paths?.length ? source.paths : ['.'];
  if (!source.diff) return collectFiles(root, paths, disclosure, source.outputs ?? []);
  const { collectChange } = await import('./collect-change.ts');
  return collectChange(root, paths, disclosure, source.diff);
}
