/** Every failure that vouchlog expects, with the exit code that the CLI gives it. */
export const exitCodes = {
  'assertion-failed': 1,
  'version-conflict': 1,
  'idempotency-conflict': 1,
  'invalid-input': 2,
  'unreadable-file': 2,
  'unwritable-file': 2,
  'not-found': 2,
  'daemon-unavailable': 2,
  'integrity-broken': 4,
  'untrusted-key': 4,
  'ledger-unavailable': 5,
  'signing-key-missing': 5,
} as const;

export type ErrorCode = keyof typeof exitCodes;

/** A refused run is a result, not an error: it comes back as a receipt. */
export class VouchlogError extends Error {
  override readonly name = 'VouchlogError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function hasCode(error: unknown, code: ErrorCode): error is VouchlogError {
  return error instanceof VouchlogError && error.code === code;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
