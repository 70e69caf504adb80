import { type Command, Option } from 'commander';
import type { BundleVerification } from '../../audit/bundle-check.ts';
import { failedOnBundle } from '../../audit/open-reader.ts';
import { verifyLedger } from '../../audit/verify/verify-ledger.ts';
import { exitCodes } from '../../errors.ts';
import { Damage } from '../../ledger/damage.ts';
import { readSealFile } from '../../ledger/kept-seal.ts';
import { openForReading } from '../../ledger/ledger-reader.ts';
import { locationOf } from '../../ledger/open-store.ts';
import { meter } from '../meter.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { print, printJson } from '../output.ts';
import { printProblems } from '../print-problems.ts';
import { ledgerOptions } from '../with-ledger.ts';

interface Flags extends LedgerFlags, JsonFlag {
  readonly extends?: string;
  readonly bundle?: string;
  readonly allowUnsigned?: boolean;
}

async function verify(flags: Flags): Promise<BundleVerification> {
  const earlier = flags.extends === undefined ? undefined : await readSealFile(flags.extends);
  const options = ledgerOptions(flags);
  const ofBundle = async (path: string): Promise<BundleVerification> =>
    (await import('../../audit/bundle-check.ts')).verifyBundle(path, {
      ...options,
      extends: earlier?.note,
      allowUnsigned: flags.allowUnsigned,
    });
  if (flags.bundle !== undefined) return ofBundle(flags.bundle);
  try {
    const ledger = await openForReading(options);
    return await verifyLedger(ledger, { extends: earlier?.note, onProgress: meter('Verifying') }).finally(() =>
      ledger.close(),
    );
  } catch (error) {
    if (await failedOnBundle(error, options)) return ofBundle(locationOf(options));
    if (!(error instanceof Damage)) throw error;
    return { ok: false, size: 0, problems: [{ code: 'storage-damaged', message: error.finding }] };
  }
}

export function define(command: Command): void {
  withExamples(
    withLedger(command)
      .option('--extends <sealfile>', 'also require the ledger to extend a seal that you kept')
      .addOption(new Option('--bundle <file>', 'check and replay a bundle instead').conflicts('ledger'))
      .option('--allow-unsigned', 'accept a bundle of chosen runs that was exported without the private key')
      .addOption(jsonOption()),
    'vouchlog verify',
    'vouchlog verify --ledger backup.db --key team.vkey --extends last-quarter.seal',
    'vouchlog verify --bundle audit.bundle --key team.vkey',
  ).action(async (flags: Flags) => {
    const result = await verify(flags);
    if (!result.ok) process.exitCode = exitCodes['integrity-broken'];
    if (flags.json) await printJson(result);
    else if (!result.ok) await printProblems(result.problems, result.source);
    else {
      await print(
        `Verified. Events: ${result.bundle?.events ?? result.size}. Runs: ${result.runs}. Sealed by ${result.key}`,
      );
      if (flags.extends) await print(`The ledger extends the seal in ${flags.extends}.`);
      if (result.bundle) await print(result.bundle.caveat);
    }
  });
}
