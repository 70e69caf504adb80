import type { EvidenceFile } from '../run/events.ts';

/** One sentence for each file that is not, or no longer, what a run saw. */
export function fileChanges(reviewed: readonly EvidenceFile[], present: readonly EvidenceFile[]): string[] {
  const unmatched = new Map(reviewed.map((file) => [file.path, file]));
  const changes = present.flatMap(({ path, sha256, deleted }) => {
    const seen = unmatched.get(path);
    unmatched.delete(path);
    if (!seen) return [`${path} was not reviewed`];
    return seen.sha256 === sha256 && seen.deleted === deleted ? [] : [`${path} has changed since it was reviewed`];
  });
  return [...changes, ...[...unmatched.keys()].map((path) => `${path} was reviewed, and is gone`)];
}
