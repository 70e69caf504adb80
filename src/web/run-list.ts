import { candidateRows } from '../audit/runs/candidate-rows.ts';
import { provenRun } from '../audit/runs/list-runs.ts';
import { VouchlogError } from '../errors.ts';
import type { LedgerReader } from '../ledger/ledger-reader.ts';
import type { ListedRun } from '../ledger/run-rows.ts';
import type { SealedView } from '../ledger/sealed-view.ts';
import { filterIn, matcherOf, PAGE_SIZE, type RunQuery } from './run-query.ts';
import type { RunPage } from './views.ts';

/** Rows of very large runs are proven over several answers, so that none is slow. */
const PROOF_BUDGET_BYTES = 2_000_000;
const ROWS_REMEMBERED = 10_000;

/** Finds a page of runs in the projection, and proves the closed ones from their sealed events. */
export class RunList {
  readonly #proven = new Set<string>();
  readonly #onUnfinished: () => void;

  /** `onUnfinished` is called when asking again would prove more rows. */
  constructor(onUnfinished: () => void) {
    this.#onUnfinished = onUnfinished;
  }

  async page(ledger: LedgerReader, query: RunQuery, prove: boolean): Promise<RunPage> {
    const found = await find(ledger, query);
    // Taken after the rows were read, so that its seal covers every closed one.
    const view = prove ? await ledger.view() : null;
    const budget = { bytes: PROOF_BUDGET_BYTES };
    const rows = [];
    for (const row of found.slice(0, PAGE_SIZE)) {
      const proven = view !== null && row.ended_at !== null && (await this.#prove(view, row, budget));
      rows.push({ ...row, proven });
    }
    return { rows, more: found.length > PAGE_SIZE };
  }

  async #prove(view: SealedView, row: ListedRun, budget: { bytes: number }): Promise<boolean> {
    const text = JSON.stringify(row);
    if (this.#proven.has(text)) return true;
    if (budget.bytes <= 0) {
      this.#onUnfinished();
      return false;
    }
    for (const { body } of (await provenRun(view, row)).events) budget.bytes -= body.length;
    if (this.#proven.size >= ROWS_REMEMBERED) this.#proven.clear();
    this.#proven.add(text);
    return true;
  }
}

async function find(ledger: LedgerReader, query: RunQuery): Promise<ListedRun[]> {
  const before = query.before === undefined ? undefined : Number(query.before);
  if (before !== undefined && !Number.isSafeInteger(before))
    throw new VouchlogError(
      'invalid-input',
      `"${query.before}" is not a place in the list. Go back to its first page.`,
    );
  const matches = matcherOf(query);
  const found: ListedRun[] = [];
  for await (const rows of candidateRows(ledger, { ...filterIn(query), refusal: query.refusal }, before)) {
    found.push(...rows.filter(matches));
    if (found.length > PAGE_SIZE) break;
  }
  return found;
}
