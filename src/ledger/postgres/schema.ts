import { escapeIdentifier } from 'pg';
import { Damage } from '../damage.ts';
import {
  expectedObjects,
  type FoundObject,
  foundObjects,
  isSame,
  keepingGrants,
  type SchemaObject,
} from './catalogue.ts';
import type { ServerTransaction } from './server-transaction.ts';
import { UNHURRIED } from './session.ts';

interface Difference {
  readonly expected?: SchemaObject;
  readonly found?: FoundObject;
}

const spelling = (sql: string): string => sql.toLowerCase().replace(/using btree|["()\s]/g, '');

/** The server keeps no view's text, and a reader may create none to compare with. So the two plans are compared. */
async function isSameView(transaction: ServerTransaction, expected: SchemaObject, columns: string): Promise<boolean> {
  const planOf = async (source: string): Promise<string> => {
    const text = `explain (verbose, costs off) select ${columns}, * from ${source} as ${expected.name}`;
    const lines = await transaction.attempt<[string]>({ text });
    return String(lines.filter(([line]) => !line.startsWith('Query Identifier')));
  };
  const query = `(${expected.sql.replace(/^create view \S+ as /, '')})`;
  const agree = async (): Promise<boolean> => (await planOf(expected.name)) === (await planOf(query));
  try {
    // Statistics that change between two plans can make them differ once.
    return (await agree()) || (await agree());
  } catch (error) {
    if (error instanceof Damage) return false;
    throw error;
  }
}

/** An auditor may add tables, views and indexes. A trigger or rule on our tables could change what is written. */
async function differences(transaction: ServerTransaction, schema: readonly SchemaObject[]): Promise<Difference[]> {
  const present = await foundObjects(transaction);
  const changed: Difference[] = [];
  for (const expected of schema) {
    const found = present.find((object) => isSame(object, expected));
    const same =
      found?.type === 'view'
        ? await isSameView(transaction, expected, found.sql)
        : found && spelling(found.sql) === spelling(expected.sql);
    if (!same) changed.push({ expected, found });
  }
  for (const found of present) {
    const foreign = ['trigger', 'rule'].includes(found.type) && !schema.some((object) => isSame(object, found));
    if (foreign && schema.some(({ name }) => name === found.table)) changed.push({ found });
  }
  return changed;
}

export async function describeDifferences(transaction: ServerTransaction): Promise<string[]> {
  return (await differences(transaction, await expectedObjects())).map(({ expected, found }) =>
    expected
      ? `The ${expected.type} ${expected.name} ${found ? 'has been changed' : 'is missing'}.`
      : `The ${found?.type} ${found?.name} is not part of a ledger.`,
  );
}

const DERIVED_TABLES = new Set(['run_rows', 'tree_nodes']);

function dropStatement({ type, name, table }: FoundObject): string {
  const on = type === 'trigger' || type === 'rule' ? `on ${escapeIdentifier(table ?? '')}` : '';
  return `drop ${type} if exists ${escapeIdentifier(name)} ${on} cascade`;
}

export async function restore(transaction: ServerTransaction): Promise<void> {
  const schema = await expectedObjects();
  await keepingGrants(transaction, schema, async () => {
    for (const { found } of await differences(transaction, schema))
      if (found && (found.type !== 'table' || DERIVED_TABLES.has(found.name)))
        transaction.post({ text: dropStatement(found) });
    // Asked again, because each drop took with it whatever depended on it.
    for (const { expected, found } of await differences(transaction, schema))
      if (expected && !found) await transaction.send({ text: expected.sql }, UNHURRIED);
  });
  for (const { type, name } of schema)
    if (type === 'table') await transaction.send({ text: `reindex table ${name}` }, UNHURRIED);
}
