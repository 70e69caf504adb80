import { Refused } from '../refused.ts';
import { type OmissionReason, omissionReasons } from './evidence.ts';

const MAX_EVIDENCE_MIB = 128;
const UNSUPPORTED: readonly OmissionReason[] = ['binary', 'not-utf8', 'special', 'submodule'];

/** For a path that the user named outright: leaving it out quietly would hide that it was never reviewed. */
export function notApproved(path: string, reason: OmissionReason): Refused {
  return new Refused(
    UNSUPPORTED.includes(reason) ? 'evidence-unsupported' : 'evidence-not-approved',
    'evidence',
    `${path} cannot be evidence: ${omissionReasons[reason]}. Name other paths.`,
  );
}

/** Counts the bytes about to be read, and refuses before they can exhaust memory. */
export function sizeGuard(): (path: string, bytes: number) => void {
  let total = 0;
  return (path, bytes) => {
    total += bytes;
    if (total <= MAX_EVIDENCE_MIB * 2 ** 20) return;
    throw new Refused(
      'budget-exceeded',
      'evidence',
      `With ${path} (${bytes} bytes) the evidence passes the limit of ${MAX_EVIDENCE_MIB} MiB a run. Name fewer paths, or exclude large files.`,
    );
  };
}
