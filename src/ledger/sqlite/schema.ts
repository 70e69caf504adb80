import type { Database } from 'better-sqlite3';
import { schemaSql } from '../../../migrations/index.ts';
import { sqliteFlavour } from '../../../migrations/sqlite-flavour.ts';
import { openDatabase } from './database.ts';

interface SchemaObject {
  readonly type: string;
  readonly name: string;
  readonly sql: string;
}

export interface Difference {
  readonly expected?: SchemaObject;
  readonly found?: SchemaObject;
}

const objectsIn = (db: Database): SchemaObject[] =>
  db.prepare<[], SchemaObject>('select type, name, sql from sqlite_schema order by rowid').all();

export async function expectedSchema(): Promise<SchemaObject[]> {
  const statements = await schemaSql(sqliteFlavour);
  const model = openDatabase(':memory:');
  try {
    return objectsIn(model.exec(statements.join(';')));
  } finally {
    model.close();
  }
}

/** An auditor may add tables, views and indexes. An added trigger could change what is written, so it counts. */
function differences(db: Database, schema: readonly SchemaObject[]): Difference[] {
  const present = new Map(objectsIn(db).map((object) => [object.name, object]));
  const changed: Difference[] = [];
  for (const expected of schema) {
    const found = present.get(expected.name);
    present.delete(expected.name);
    if (found?.sql !== expected.sql) changed.push({ expected, found });
  }
  return [...changed, ...[...present.values()].filter(({ type }) => type === 'trigger').map((found) => ({ found }))];
}

export function describeDifferences(db: Database, schema: readonly SchemaObject[]): string[] {
  return differences(db, schema).map(({ expected, found }) =>
    expected
      ? `The ${expected.type} ${expected.name} ${found ? 'has been changed' : 'is missing'}.`
      : `The trigger ${found?.name} is not part of a ledger.`,
  );
}

const DERIVED_TABLES = new Set(['run_rows', 'tree_nodes']);

export function restore(db: Database, schema: readonly SchemaObject[]): void {
  // Dropping a table takes its indexes with it, so a second pass puts those back.
  for (let pass = 0; pass < 2; pass++) {
    for (const { expected, found } of differences(db, schema)) {
      if (found?.type === 'table' && !DERIVED_TABLES.has(found.name)) continue;
      if (found) db.exec(`drop ${found.type} if exists "${found.name.replaceAll('"', '""')}"`);
      if (expected) db.exec(expected.sql);
    }
  }
  db.exec('reindex');
}
