import type { Command } from 'commander';
import { type Verification, verifyLedger } from '../../audit/verify/verify-ledger.ts';
import { exitCodes } from '../../errors.ts';
import { Damage } from '../../ledger/damage.ts';
import { readSealFile } from '../../ledger/kept-seal.ts';
import { openForReading } from '../../ledger/ledger-reader.ts';
import { meter } from '../meter.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { print, printJson } from '../output.ts';
import { printProblems } from '../print-problems.ts';
import { ledgerOptions } from '../with-ledger.ts';

interface Flags extends LedgerFlags, JsonFlag {
  readonly extends?: string;
}

async function verify(flags: Flags): Promise<Verification> {
  const earlier = flags.extends === undefined ? undefined : await readSealFile(flags.extends);
  try {
    const ledger = await openForReading(ledgerOptions(flags));
    return await verifyLedger(ledger, { extends: earlier?.note, onProgress: meter('Verifying') }).finally(() =>
      ledger.close(),
    );
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    return { ok: false, size: 0, problems: [{ code: 'storage-damaged', message: error.finding }] };
  }
}

export function define(command: Command): void {
  withExamples(
    withLedger(command)
      .option('--extends <sealfile>', 'also require the ledger to extend a seal that you kept')
      .addOption(jsonOption()),
    'vouchlog verify',
    'vouchlog verify --ledger backup.db --key team.vkey --extends last-quarter.seal',
  ).action(async (flags: Flags) => {
    const result = await verify(flags);
    if (!result.ok) process.exitCode = exitCodes['integrity-broken'];
    if (flags.json) await printJson(result);
    else if (!result.ok) await printProblems(result.problems);
    else {
      await print(`Verified. Events: ${result.size}. Runs: ${result.runs}. Sealed by ${result.key}`);
      if (flags.extends) await print(`The ledger extends the seal in ${flags.extends}.`);
    }
  });
}
