import type { Command } from 'commander';
import { query } from '../../audit/query/query.ts';
import { type ListFlags, printList, withListFormat } from '../list.ts';
import { type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { withReading } from '../with-ledger.ts';

const VIEWS = `
Views (docs/auditing.md lists their columns):
  runs, attempts, identity_observations, refusals, verdicts, authorizations, evidence, suites, erasures, revocations
A query believes the tables. Run "vouchlog verify" first.`;

export function define(command: Command): void {
  withExamples(
    withListFormat(withLedger(command)).argument('<sql>', 'one SELECT statement').addHelpText('after', VIEWS),
    'vouchlog query "select outcome, count(*) as runs from runs group by outcome"',
    `vouchlog query "select * from evidence where path = 'src/a.ts'" --format csv > seen.csv`,
  ).action((sql: string, flags: LedgerFlags & ListFlags) =>
    withReading(flags, async (ledger) => {
      const { columns, batches } = await query(ledger, sql);
      await printList(batches, flags, { columns });
    }),
  );
}
