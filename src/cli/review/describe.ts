import isBinaryPath from 'is-binary-path';
import { type Omission, type OmissionReason, omissionReasons, tallyOmissions } from '../../review/evidence/evidence.ts';
import type { Finding } from '../../review/findings/answer.ts';
import type { Shown } from '../../review/plan/plan-requests.ts';
import { inline } from '../output.ts';

const MAX_PATHS_IN_LINE = 3;
/** Approved files that stay behind all the same, which a user would not expect. */
const SURPRISING: readonly OmissionReason[] = ['not-utf8', 'symlink', 'special'];
const SURPRISING_IN_CHANGE: readonly OmissionReason[] = ['binary', 'image', 'dotfile', 'submodule'];

export function describeFinding({ severity, evidence, lines, claim }: Finding): string {
  return inline(`${severity}  ${evidence}${lines ? `:${lines.from}-${lines.to}` : ''}  ${claim}`);
}

export function describeShown(shown: readonly Shown[], limit: number = MAX_PATHS_IN_LINE): string {
  const names = shown.slice(0, limit).map(({ path, part }) => (part ? `${path} (part ${part})` : path));
  return inline(names.join(', ')) + (shown.length > limit ? ` and ${shown.length - limit} more` : '');
}

function describeOmission({ path, reason }: Omission): string {
  return `Left out ${inline(path)}: ${omissionReasons[reason]}.`;
}

/** A change is small, and each file left out of it goes unreviewed, so there more are named. */
export function describeOmissions(omissions: readonly Omission[], inChange: boolean): string[] {
  if (omissions.length === 0) return [];
  const named = omissions.filter(
    ({ path, reason }) =>
      SURPRISING.includes(reason) ||
      (reason === 'binary' && !isBinaryPath(path)) ||
      (inChange && SURPRISING_IN_CHANGE.includes(reason)),
  );
  return [`Left out: ${tallyOmissions(omissions)}. --plan names them.`, ...named.map(describeOmission)];
}
