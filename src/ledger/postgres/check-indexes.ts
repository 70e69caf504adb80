import { expectedObjects } from './catalogue.ts';
import type { ServerTransaction } from './server-transaction.ts';
import { UNHURRIED } from './session.ts';

type Index = [name: string, table: string, columns: string, predicate: string];

const SELECT_INDEXES = `
select i.relname, t.relname,
    (select string_agg(pg_get_indexdef(i.oid, n, true), ',' order by n) from generate_series(1, indnkeyatts) as n),
    coalesce(pg_get_expr(indpred, indrelid), 'true')
  from pg_index join pg_class i on i.oid = indexrelid join pg_class t on t.oid = indrelid
  where t.relnamespace = to_regnamespace(current_schema())::oid and t.relname = any($1::name[])
    and (indisprimary or i.relname = any($1::name[]))`;

/** Reads each index's keys once through the index and once from the table. Unlike amcheck, any reader may do so. */
export async function checkIndexes(transaction: ServerTransaction): Promise<string[]> {
  const names = (await expectedObjects()).map(({ name }) => name);
  const findings: string[] = [];
  for (const [name, table, columns, predicate] of await transaction.send<Index>({
    text: SELECT_INDEXES,
    values: [names],
  })) {
    const digest = async (indexed: boolean): Promise<string> => {
      const scans = { seqscan: !indexed, indexscan: indexed, bitmapscan: false, sort: false };
      for (const [scan, on] of Object.entries(scans)) transaction.post({ text: `set local enable_${scan} = ${on}` });
      const keys = `select ${columns} from ${table} where ${predicate} ${indexed ? `order by ${columns}` : ''}`;
      const text = `select count(*), sum(hashtextextended(concat_ws(' ', ${columns}), 0)) from (${keys}) as keys`;
      return String(await transaction.send({ text }, UNHURRIED));
    };
    if ((await digest(true)) !== (await digest(false)))
      findings.push(`The index ${name} disagrees with the table ${table}.`);
  }
  return findings;
}
