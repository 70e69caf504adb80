import { type Command, Option } from 'commander';
import { batched } from '../../audit/batched.ts';
import { listRuns } from '../../audit/runs/list-runs.ts';
import type { CheckedFilter } from '../../audit/runs/run-filter.ts';
import { summaryOf } from '../../audit/runs/run-summary.ts';
import { sampleRuns } from '../../audit/runs/sample-runs.ts';
import { selectRuns } from '../../audit/runs/select-runs.ts';
import type { LedgerReader } from '../../ledger/ledger-reader.ts';
import { RUN_COLUMNS } from '../../ledger/statements.ts';
import { counted } from '../../run/narrate.ts';
import { type FilterFlags, filterOf, withFilters } from '../filters.ts';
import { type ListFlags, printList, withListFormat } from '../list.ts';
import { type LedgerFlags, wholeNumber, withExamples, withLedger } from '../options.ts';
import { note } from '../output.ts';
import { withReading } from '../with-ledger.ts';

interface Flags extends LedgerFlags, FilterFlags, ListFlags {
  readonly all?: boolean;
  readonly limit?: number;
  readonly before?: number;
  readonly sample?: number;
  readonly seed?: string;
}

const PAGE = 20;
const LAYOUT = {
  columns: [...RUN_COLUMNS, 'seq'],
  brief: ['run', 'started_at', 'kind', 'outcome', 'model', 'refusal'],
};

export function define(command: Command): void {
  const paging = ['limit', 'before'];
  withExamples(
    withFilters(withListFormat(withLedger(command)))
      .option('--limit <n>', `a page of the newest n (default: ${PAGE} in a table, otherwise all)`, wholeNumber)
      .option('--before <seq>', 'the page after the one that ended at this seq', wholeNumber)
      .addOption(new Option('--all', 'every run, with proof that none is missing').conflicts(paging))
      .addOption(new Option('--sample <n>', 'draw n runs; needs --seed').argParser(wholeNumber).conflicts(paging))
      .option('--seed <text>', 'your own seed: the same seed and runs give the same sample'),
    'vouchlog runs',
    'vouchlog runs --outcome failed,refused --since 7d',
    'vouchlog runs --since 2026-Q1 --until 2026-Q1 --format csv > runs.csv',
    'vouchlog runs --sample 25 --seed audit-2026',
  ).action(async (flags: Flags) => {
    if ((flags.sample === undefined) !== (flags.seed === undefined))
      command.error('error: --sample and --seed go together, such as --sample 25 --seed audit-2026');
    if (flags.limit === 0) command.error('error: --limit is at least 1. For every run, use --all');
    const filter = await filterOf(flags);
    const table = !flags.json && (flags.format ?? 'table') === 'table';
    const paged = flags.limit !== undefined || flags.before !== undefined || (table && !flags.all);
    await withReading(flags, async (ledger) => {
      if (flags.sample !== undefined) await printSample(ledger, filter, flags);
      else if (paged) await printPage(ledger, filter, flags);
      else await printList(batched(selectRuns(await ledger.view(), { filter }), summaryOf), flags, LAYOUT);
    });
  });
}

async function printSample(ledger: LedgerReader, filter: CheckedFilter, flags: Flags): Promise<void> {
  const { runs, population, seal } = await sampleRuns(ledger, {
    size: flags.sample ?? 0,
    seed: flags.seed ?? '',
    filter,
  });
  await printList([runs], flags, LAYOUT);
  note(`Drew ${runs.length} of ${counted(population, 'verified run')}, from ${seal.origin} at ${seal.size} events.`);
}

async function printPage(ledger: LedgerReader, filter: CheckedFilter, flags: Flags): Promise<void> {
  const { runs, next, unscanned } = await listRuns(ledger, {
    filter,
    limit: flags.limit ?? PAGE,
    before: flags.before,
  });
  await printList([runs.map(summaryOf)], flags, LAYOUT);
  if (runs.length === 0) note('No run matches.');
  if (unscanned.length > 0) note(`Shown as of their last indexed event (--all checks): ${unscanned.join(', ')}.`);
  if (next !== undefined) note(`There are older runs. Add --before ${next} for the next page, or use --all.`);
}
