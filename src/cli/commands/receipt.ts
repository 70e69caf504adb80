import type { Command } from 'commander';
import { readReceipt } from '../../ledger/load-run.ts';
import { jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { printJson } from '../output.ts';
import { withReading } from '../with-ledger.ts';

export function define(command: Command): void {
  withExamples(
    withLedger(command).argument('<run>', 'a run id, the start of one, or "latest"').addOption(jsonOption()),
    'vouchlog receipt latest',
    'vouchlog receipt 01JABC --ledger audit.bundle --key team.vkey',
  ).action(async (run: string, flags: LedgerFlags) => {
    await printJson(await withReading(flags, (ledger) => readReceipt(ledger, run)));
  });
}
