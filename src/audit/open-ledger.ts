import { type Ledger, openForRecording, type RecordingOptions } from '../ledger/ledger.ts';
import { type LedgerReader, openForReading } from '../ledger/ledger-reader.ts';
import type { LedgerOptions } from '../ledger/open-store.ts';
import type { Verification, VerifyOptions } from './verify/verify-ledger.ts';

export interface Verifiable {
  /** Checks everything against the seal and the rules. Damage is a result, not an error. */
  verify(options?: VerifyOptions): Promise<Verification>;
}

/** Opens a ledger for recording, and creates it if there is none. With `readOnly` it changes nothing and needs no private key. */
export function openLedger(options: LedgerOptions & { readonly readOnly: true }): Promise<LedgerReader & Verifiable>;
export function openLedger(options?: RecordingOptions & { readonly readOnly?: false }): Promise<Ledger & Verifiable>;
export async function openLedger(
  options: RecordingOptions & { readonly readOnly?: boolean } = {},
): Promise<LedgerReader & Verifiable> {
  const ledger = await (options.readOnly ? openForReading(options) : openForRecording(options));
  const verify: Verifiable['verify'] = async (verifyOptions) =>
    (await import('./verify/verify-ledger.ts')).verifyLedger(ledger, verifyOptions);
  return Object.assign(ledger, { verify });
}
