import type { Command } from 'commander';
import { copyLedger } from '../../audit/copy-ledger.ts';
import { openForReading } from '../../ledger/ledger-reader.ts';
import { meter } from '../meter.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { inline, print, printJson } from '../output.ts';
import { ledgerOptions } from '../with-ledger.ts';

export function define(command: Command): void {
  withExamples(
    withLedger(command)
      .requiredOption('--to <ledger>', 'file or postgres:// URL: new, or an earlier copy of this ledger')
      .addOption(jsonOption()),
    'vouchlog copy --to postgres://vouchlog_owner@db.internal/audit',
    'vouchlog copy --ledger postgres://vouchlog_auditor@db.internal/audit --to audit.db',
  ).action(async (flags: LedgerFlags & JsonFlag & { to: string }) => {
    const ledger = await openForReading(ledgerOptions(flags));
    const result = await copyLedger(ledger, { to: flags.to, onStage: meter }).finally(() => ledger.close());
    const { to, copied, size } = result;
    await (flags.json
      ? printJson(result)
      : print(`${inline(to)} is verified, under the same seal. Events: ${size}. Copied now: ${copied}.`));
  });
}
