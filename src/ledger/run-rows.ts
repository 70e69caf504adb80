import { sql } from 'kysely';
import type { RunRow } from '../run/run-row.ts';
import { type ProjectionRow, RUN_COLUMNS } from './statements.ts';
import type { Queries } from './store.ts';

export interface RunRowQuery {
  /** Each named column must hold one of the values. */
  readonly where?: { readonly [Column in keyof RunRow]?: readonly string[] };
  readonly labels?: Readonly<Record<string, string>>;
  /** Bounds on `started_at`, as ISO 8601 in UTC: `since` is inside the range, `until` is not. */
  readonly since?: string;
  readonly until?: string;
  readonly runPrefix?: string;
  /** The `seq` of the last row of the page before. */
  readonly before?: number;
  readonly limit: number;
}

/** `seq` is that of the run's first event. */
export type ListedRun = RunRow & { readonly seq: number };

/** A page of the projection, newest first. It is for looking: nothing here is proven against the seal. */
export async function selectRunRows(queries: Queries, query: RunRowQuery): Promise<ListedRun[]> {
  const rows = await queries.select<[], ProjectionRow>((db) => {
    let select = db.selectFrom('run_rows').select(['seq', ...RUN_COLUMNS]);
    for (const [column, values] of Object.entries(query.where ?? {}))
      if (values) select = select.where(column, 'in', values);
    for (const [key, value] of Object.entries(query.labels ?? {})) {
      // Labels are canonical JSON, so a pair is found as text, by the one search that both dialects spell alike.
      const pairs = sql`',' || substr(labels, 2)`;
      const pair = `,${JSON.stringify(key)}:${JSON.stringify(value)}`;
      select = select.where(sql<boolean>`replace(${pairs}, ${pair}, '') <> ${pairs}`);
    }
    if (query.since !== undefined) select = select.where('started_at', '>=', query.since);
    if (query.until !== undefined) select = select.where('started_at', '<', query.until);
    if (query.runPrefix) select = select.where('run', '>=', query.runPrefix).where('run', '<', `${query.runPrefix}~`);
    if (query.before !== undefined) select = select.where('seq', '<', query.before);
    return select.orderBy('seq', 'desc').limit(query.limit);
  });
  return rows.map(([seq, ...values]) => {
    const columns = Object.fromEntries(RUN_COLUMNS.map((column, index) => [column, values[index]]));
    return { ...(columns as unknown as RunRow), seq };
  });
}
