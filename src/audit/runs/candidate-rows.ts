import { setImmediate as breathe } from 'node:timers/promises';
import type { LedgerReader } from '../../ledger/ledger-reader.ts';
import type { ListedRun } from '../../ledger/run-rows.ts';
import { admitsRow, type CheckedFilter } from './run-filter.ts';

const FIRST_BATCH = 64;
const BATCH = 2000;

/** The projection's rows that meet a filter, newest first and unproven. Other work gets a turn between batches. */
export async function* candidateRows(
  ledger: LedgerReader,
  filter: CheckedFilter & { readonly refusal?: string | undefined },
  start?: number,
): AsyncGenerator<ListedRun[]> {
  const { outcome, kind, refusal, labels, since, until, model, digest } = filter;
  const where = { outcome, kind, refusal: refusal === undefined ? undefined : [refusal] };
  for (let before = start, limit = FIRST_BATCH; ; limit = BATCH) {
    const rows = await ledger.runRows({ where, labels, since, until, before, limit });
    // SQL would match these two only as they are spelled.
    yield rows.filter((row) => admitsRow({ model, digest }, row));
    if (rows.length < limit) return;
    before = rows.at(-1)?.seq;
    await breathe();
  }
}
