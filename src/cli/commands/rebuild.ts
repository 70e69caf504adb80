import type { Command } from 'commander';
import { rebuild } from '../../audit/verify/rebuild.ts';
import { exitCodes } from '../../errors.ts';
import { meter } from '../meter.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { print, printJson } from '../output.ts';
import { printProblems } from '../print-problems.ts';
import { ledgerOptions } from '../with-ledger.ts';

export function define(command: Command): void {
  withExamples(withLedger(command).addOption(jsonOption()), 'vouchlog rebuild').action(
    async (flags: LedgerFlags & JsonFlag) => {
      const rebuilt = await rebuild({ ...ledgerOptions(flags), onProgress: meter('Verifying') });
      const { size, runs, repaired, problems } = rebuilt;
      if (problems.length > 0) process.exitCode = exitCodes['integrity-broken'];
      if (flags.json) await printJson(rebuilt);
      else {
        await print(`Rebuilt. Events: ${size}. Runs: ${runs}. Problems repaired: ${repaired.length}.`);
        if (problems.length > 0) await printProblems(problems);
      }
    },
  );
}
