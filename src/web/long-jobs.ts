// The explorer's work that grows with the ledger. It runs in a worker, so that the server goes on answering.
import { verifyReader } from '../audit/bundle-check.ts';
import { bundleOf } from '../audit/export/bundle-of.ts';
import { candidateRows } from '../audit/runs/candidate-rows.ts';
import { selectRuns } from '../audit/runs/select-runs.ts';
import { hasCode } from '../errors.ts';
import type { LedgerReader } from '../ledger/ledger-reader.ts';
import { OverviewTally, sawAnotherModel } from './overview-tally.ts';
import { listedRow, peekAtRun } from './peek-at-run.ts';
import { matcherOf, type RunQuery } from './run-query.ts';
import { csvHeader, csvLine } from './runs-csv.ts';
import { verdictOf } from './verdict.ts';
import type { Overview, Verdict } from './views.ts';

export type News = { readonly progress: number } | { readonly overview: Overview };

export const longJobs = {
  /** The runs are counted first, so that the verdict covers the rows that were counted. */
  async check(ledger: LedgerReader, earlierSeal: string | undefined, tell: (news: News) => void): Promise<Verdict> {
    let fault: unknown;
    try {
      tell({ overview: await countRuns(ledger) });
    } catch (error) {
      // Verification says more of what is wrong than the count can.
      fault = error;
    }
    const onProgress = (done: number, total: number): void => tell({ progress: done / total });
    const verification = await verifyReader(ledger, { extends: earlierSeal, onProgress });
    if (verification.ok && fault) throw fault;
    return verdictOf(verification);
  },

  /** A file carries no warning with it, so its rows come from the sealed events and never from the projection. */
  async csv(ledger: LedgerReader, query: RunQuery): Promise<string> {
    const matches = matcherOf(query);
    let text = csvHeader();
    for await (const run of selectRuns(await ledger.view())) {
      const row = listedRow(run);
      if (matches(row)) text += csvLine(row);
    }
    return text;
  },

  async bundle(ledger: LedgerReader, run: string): Promise<string> {
    let text = '';
    for await (const chunk of (await bundleOf(ledger, { runs: [run] })).chunks) text += chunk;
    return text;
  },
};

async function countRuns(ledger: LedgerReader): Promise<Overview> {
  const tally = new OverviewTally();
  // Damage is for verification to report. The count goes on without what it cannot prove.
  const unlessDamaged = (error: unknown): undefined => {
    if (!hasCode(error, 'integrity-broken')) throw error;
  };
  const view = await ledger.view().catch(unlessDamaged);
  for await (const rows of candidateRows(ledger, {})) {
    for (const row of rows) {
      const run = view && sawAnotherModel(row) ? await peekAtRun(view, row.run).catch(unlessDamaged) : undefined;
      tally.add(row, run?.receipt.model);
    }
  }
  return tally.overview();
}
