import type { Command } from 'commander';
import { eraseRuns } from '../../audit/erase-runs.ts';
import type { Justification } from '../../ledger/justification.ts';
import { counted } from '../../run/narrate.ts';
import { type FilterFlags, filterOf, withFilters } from '../filters.ts';
import { withJustification } from '../justification-options.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { note, print, printJson } from '../output.ts';
import { withRecording } from '../with-ledger.ts';

export function define(command: Command): void {
  command.argument('[runs...]', 'run ids, their starts, or "latest"');
  withExamples(
    withFilters(withJustification(withLedger(command)).addOption(jsonOption())),
    'vouchlog erase 01JABC --reason "The evidence held a credential"',
    'vouchlog erase --until 2026-06-30 --reason "Retention period over" --by release-engineering',
  ).action(async (runs: string[], flags: LedgerFlags & JsonFlag & FilterFlags & Justification) => {
    const filter = await filterOf(flags);
    await withRecording(
      flags,
      async (ledger) => {
        const erased = await eraseRuns(ledger, { runs, filter }, flags);
        const lines = erased.map(
          ({ run, items, bytes }) => `${run}: erased ${counted(items, 'item')}, ${counted(bytes, 'byte')}`,
        );
        await (flags.json
          ? printJson(erased)
          : print(lines.join('\n') || 'No selected run holds content. Nothing was erased.'));
        for (const { run, final } of erased)
          if (!final) note(`Run ${run} has not ended. If it goes on, it retains new content.`);
        if (ledger.store.flavour.name === 'postgres') {
          note("The server's write-ahead log, replicas and backups may still hold the bytes: see docs/postgres.md.");
        }
      },
      { create: false },
    );
  });
}
