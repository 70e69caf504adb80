import { VouchlogError } from '../errors.ts';
import { copyEvents } from '../ledger/copy-events.ts';
import { LedgerReader } from '../ledger/ledger-reader.ts';
import { openStore } from '../ledger/open-store.ts';
import { type VerifyOptions, verifyLedger } from './verify/verify-ledger.ts';

export type CopyStage = 'Verifying the source' | 'Copying' | 'Verifying the copy';

export interface CopyOptions {
  /** A file or a `postgres://` URL: empty, absent, or an earlier copy of this ledger. */
  readonly to: string;
  /** Called as each stage starts. What it returns hears of that stage's progress. */
  readonly onStage?: (stage: CopyStage) => VerifyOptions['onProgress'];
}

export interface Copied {
  /** The target, without any password. */
  readonly to: string;
  /** How many events the target lacked, and how many it holds now. */
  readonly copied: number;
  readonly size: number;
  /** The same in both. */
  readonly seal: string;
}

async function requireSound(ledger: LedgerReader, options: VerifyOptions, consequence: string): Promise<void> {
  const [problem] = (await verifyLedger(ledger, options)).problems;
  if (problem)
    throw new VouchlogError(
      problem.code === 'untrusted-key' ? problem.code : 'integrity-broken',
      `${consequence}, because ${ledger.location} does not verify. ${problem.message}`,
    );
}

/** Copies a ledger to another store under the very same seal, while writers go on. Both ends are verified. */
export async function copyLedger(ledger: LedgerReader, { to, onStage }: CopyOptions): Promise<Copied> {
  // Left out, the target would be the default ledger.
  if (typeof to !== 'string') throw new VouchlogError('invalid-input', 'Name the target of the copy in "to".');
  await requireSound(ledger, { onProgress: onStage?.('Verifying the source') }, 'Nothing was copied');
  const target = new LedgerReader(await openStore({ location: to }, 'create'), ledger.keyring);
  try {
    if (target.location === ledger.location)
      throw new VouchlogError('invalid-input', `${target.location} is the source itself. Name another target.`);
    const { seal, copied } = await copyEvents(ledger, target, onStage?.('Copying'));
    const onProgress = onStage?.('Verifying the copy');
    await requireSound(target, { extends: seal.note, onProgress }, 'Do not rely on the copy');
    return { to: target.location, copied, size: seal.size, seal: seal.note };
  } finally {
    await target.close();
  }
}
