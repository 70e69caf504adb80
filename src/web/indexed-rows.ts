import { setImmediate as breathe } from 'node:timers/promises';
import type { CheckedFilter } from '../audit/run-filter.ts';
import type { LedgerReader } from '../ledger/ledger-reader.ts';
import type { ListedRun } from '../ledger/run-rows.ts';

const FIRST_BATCH = 64;
const BATCH = 2000;

export interface Narrowing extends CheckedFilter {
  readonly refusal?: string | undefined;
  readonly before?: number | undefined;
}

/** The projection's rows that may meet a filter, newest first and unproven. Other work gets a turn between batches. */
export async function* indexedRows(ledger: LedgerReader, narrowing: Narrowing = {}): AsyncGenerator<ListedRun[]> {
  const { outcome, kind, refusal, labels, since, until } = narrowing;
  const where = { outcome, kind, refusal: refusal === undefined ? undefined : [refusal] };
  for (let { before } = narrowing, limit = FIRST_BATCH; ; limit = BATCH) {
    const rows = await ledger.runRows({ where, labels, since, until, before, limit });
    yield rows;
    if (rows.length < limit) return;
    before = rows.at(-1)?.seq;
    await breathe();
  }
}
