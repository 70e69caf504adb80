import type { Command } from 'commander';
import { backup } from '../../audit/verify/backup.ts';
import { openForReading } from '../../ledger/ledger-reader.ts';
import { meter } from '../meter.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { print, printJson } from '../output.ts';
import { ledgerOptions } from '../with-ledger.ts';

export function define(command: Command): void {
  withExamples(
    withLedger(command).argument('<file>', 'a new SQLite file').addOption(jsonOption()),
    'vouchlog backup ledger-2027-q1.db',
    'vouchlog verify --ledger ledger-2027-q1.db',
  ).action(async (file: string, flags: LedgerFlags & JsonFlag) => {
    const ledger = await openForReading(ledgerOptions(flags));
    const written = await backup(ledger, { file, onProgress: meter('Verifying the copy') }).finally(() =>
      ledger.close(),
    );
    await (flags.json
      ? printJson(written)
      : print(`Wrote and verified ${file}. Events: ${written.size}. Runs: ${written.runs}.`));
  });
}
