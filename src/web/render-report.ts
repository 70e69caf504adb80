import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createGzip, gzipSync } from 'node:zlib';
import { verifyReader } from '../audit/bundle-check.ts';
import { bundleOf } from '../audit/export/bundle-of.ts';
import { candidateRows } from '../audit/runs/candidate-rows.ts';
import { checkFilter } from '../audit/runs/check-filter.ts';
import type { CheckedFilter, RunFilter } from '../audit/runs/run-filter.ts';
import { selectRuns } from '../audit/runs/select-runs.ts';
import { hasCode, VouchlogError } from '../errors.ts';
import type { LedgerReader } from '../ledger/ledger-reader.ts';
import type { SealedView } from '../ledger/sealed-view.ts';
import { kinds } from '../run/events.ts';
import { singlePage } from '../single-page.ts';
import { OverviewTally } from './overview-tally.ts';
import { listedRow } from './peek-at-run.ts';
import { runView } from './run-view.ts';
import { verdictOf, verdictOnError } from './verdict.ts';
import type { Opening, Report, Verdict } from './views.ts';

const MAX_RUNS = 20_000;
/** Of the runs' pages. With the bundle beside them, that stays below the longest text that a browser holds. */
const MAX_PACKED_BYTES = 150_000_000;

export interface ReportOptions {
  readonly filter?: RunFilter | undefined;
  /** Also show the replies that the runs retained. A later erasure cannot reach the file. */
  readonly content?: boolean | undefined;
  readonly onProgress?: (done: number, total: number) => void;
}

export interface RenderedReport {
  readonly html: string;
  /** If the ledger failed verification, the page shows the problems and no run. */
  readonly ok: boolean;
  readonly problems: readonly string[];
  readonly runs: number;
}

type Contents = Pick<Report, 'overview' | 'csvHeader' | 'runs' | 'bundle'>;

const NOTHING: Contents = { overview: null, csvHeader: '', runs: [], bundle: { error: 'It holds no runs.' } };

/** The explorer for the selected runs as one page that needs no server, with their bundle inside it. */
export async function renderReport(ledger: LedgerReader, options: ReportOptions = {}): Promise<RenderedReport> {
  const filter = await checkFilter(options.filter);
  let verdict: Verdict;
  let contents = NOTHING;
  try {
    // Taken first, so that the verdict covers every run that is shown.
    const view = await ledger.view();
    await requireFewEnough(ledger, filter);
    verdict = verdictOf(await verifyReader(ledger, options));
    if (verdict.state === 'verified') contents = await contentsOf(ledger, view, filter, options.content ?? false);
  } catch (error) {
    if (!hasCode(error, 'integrity-broken')) throw error;
    verdict = verdictOnError(error);
  }
  const verification = { ...verdict, progress: null, revision: 0 };
  const opening: Opening = { report: { selection: inWords(filter), verification, ...contents } };
  const html = await singlePage('explorer', opening, 'none');
  return { html, ok: verdict.state === 'verified', problems: verdict.problems, runs: contents.runs.length };
}

function tooLarge(found: string): VouchlogError {
  const advice = 'Choose fewer runs with filters such as --since and --until, or use "vouchlog ui".';
  return new VouchlogError('invalid-input', `${found}, which is more than one report holds. ${advice}`);
}

async function requireFewEnough(ledger: LedgerReader, filter: CheckedFilter): Promise<void> {
  let count = 0;
  for await (const rows of candidateRows(ledger, filter)) {
    count += rows.length;
    if (count > MAX_RUNS) throw tooLarge(`Over ${MAX_RUNS} runs are selected`);
  }
}

async function contentsOf(
  ledger: LedgerReader,
  view: SealedView,
  filter: CheckedFilter,
  content: boolean,
): Promise<Contents> {
  const { csvHeader, csvLine } = await import('./runs-csv.ts');
  const tally = new OverviewTally();
  const runs: Report['runs'][number][] = [];
  let bytes = 0;
  for await (const run of selectRuns(view, { filter })) {
    const row = listedRow(run);
    const packedView = gzipSync(JSON.stringify(await runView(view, run, content))).toString('base64');
    bytes += packedView.length;
    if (bytes > MAX_PACKED_BYTES) throw tooLarge(`The runs take over ${MAX_PACKED_BYTES / 1e6} MB`);
    runs.push({ row, csv: csvLine(row), packedView });
    tally.add(row, run.receipt.model);
  }
  const bundle = runs.length > 0 ? await packBundle(ledger, filter) : NOTHING.bundle;
  return { overview: tally.overview(), csvHeader: csvHeader(), runs, bundle };
}

async function packBundle(ledger: LedgerReader, filter: CheckedFilter): Promise<Report['bundle']> {
  try {
    // With no condition at all, the bundle would hold application events too, which a report does not show.
    const { chunks, selection } = await bundleOf(ledger, { filter: { ...filter, kind: filter.kind ?? kinds } });
    const packed = (await pipeline(Readable.from(chunks), createGzip(), buffer)).toString('base64');
    return { value: { packed, unsigned: selection === 'unsigned' } };
  } catch (error) {
    if (hasCode(error, 'signing-key-missing')) return { error: error.message };
    throw error;
  }
}

function inWords({ labels = {}, until, ...conditions }: CheckedFilter): string {
  const words = [
    ...Object.entries({ ...conditions, before: until }).map(([name, value]) => value && `${name} ${value}`),
    ...Object.entries(labels).map(([key, value]) => `label ${key}=${value}`),
  ];
  return words.filter(Boolean).join('; ') || 'no filter';
}
