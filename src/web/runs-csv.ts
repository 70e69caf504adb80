import { toCsv } from '../audit/csv.ts';
import type { ListedRun } from '../ledger/run-rows.ts';
import { RUN_COLUMNS } from '../ledger/statements.ts';

const COLUMNS = [...RUN_COLUMNS, 'seq'];

/** The same as `vouchlog runs --format csv`. */
export const csvHeader = (): string => toCsv([], true, COLUMNS);
export const csvLine = (row: ListedRun): string => toCsv([row], false, COLUMNS);
