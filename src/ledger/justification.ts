import { userInfo } from 'node:os';
import { VouchlogError } from '../errors.ts';

/** Who did something to the ledger, and why. Both are asserted, and neither can be erased later. */
export interface Justification {
  readonly reason: string;
  /** Default: the name of the operating system's user. */
  readonly by?: string;
}

const MAX_LENGTH = 4000;

function currentUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a number that has no account.
    return `uid ${process.getuid?.()}`;
  }
}

export function justified({ reason, by = currentUser() }: Justification): Required<Justification> {
  for (const [name, text] of Object.entries({ reason, by })) {
    if (typeof text !== 'string' || text.trim() === '' || text.length > MAX_LENGTH)
      throw new VouchlogError('invalid-input', `"${name}" must be text of 1 to ${MAX_LENGTH} characters.`);
  }
  return { reason, by };
}
