import { type ColumnDefinitionBuilder, type CreateTableBuilder, type Kysely, sql } from 'kysely';
import type { Flavour } from './flavour.ts';

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
const primary = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.primaryKey();

export async function up(db: Kysely<unknown>, flavour: Flavour): Promise<void> {
  const { integer, text, bytes } = flavour.types;
  const table = (name: string): CreateTableBuilder<string> =>
    db.schema.createTable(name).modifyEnd(flavour.tableOptions);

  await table('events')
    .addColumn('seq', integer, primary)
    .addColumn('stream', text, required)
    .addColumn('version', integer, required)
    .addColumn('type', text, required)
    .addColumn('body', text, required)
    .addColumn('idempotency', text)
    .addColumn('checksum', integer)
    .execute();
  await db.schema.createIndex('events_by_stream').on('events').columns(['stream', 'version']).unique().execute();
  await db.schema
    .createIndex('events_by_idempotency')
    .on('events')
    .column('idempotency')
    .where('idempotency', 'is not', null)
    .execute();

  await table('seal').addColumn('format', integer, required).addColumn('note', text, required).execute();

  await table('tree_nodes').addColumn('id', integer, primary).addColumn('hash', bytes, required).execute();

  await table('contents')
    .addColumn('run', text, required)
    .addColumn('sha256', text, required)
    .addColumn('bytes', bytes)
    .execute();
  await db.schema
    .createIndex('contents_by_run')
    .on('contents')
    .columns(['run', 'sha256'])
    .unique()
    .where(sql.ref('bytes'), 'is not', null)
    .execute();

  await table('run_rows')
    .addColumn('seq', integer, primary)
    .addColumn('run', text, required)
    .addColumn('kind', text, required)
    .addColumn('outcome', text, required)
    .addColumn('started_at', text, required)
    .addColumn('ended_at', text)
    .addColumn('model', text)
    .addColumn('digest', text)
    .addColumn('authorization_id', text)
    .addColumn('approved_by', text)
    .addColumn('refusal', text)
    .addColumn('labels', text, required)
    .execute();
  await db.schema.createIndex('run_rows_by_run').on('run_rows').column('run').unique().execute();

  for (const guard of flavour.guards) await sql.raw(guard).execute(db);
}
