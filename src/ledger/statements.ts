import { sql } from 'kysely';
import type { RunRow } from '../run/run-row.ts';
import type { Insertion, Statement } from './store.ts';

/** Stands for a parameter that is given when the statement runs. */
export const given = sql.val<never>(null as never);

export function verbatim<Row = never>(text: string): Statement<[], Row> {
  return (db) => ({ compile: () => sql.raw(text).compile(db) });
}

export type LeafRow = [seq: number, body: string];
export type EventRow = [seq: number, stream: string, version: number, type: string, body: string, key: string | null];
export type LedgerRow = [...EventRow, checksum: number];
export type NodeRow = [id: number, hash: Buffer];

export const insertEvents: Insertion<EventRow> = {
  table: 'events',
  columns: ['seq', 'stream', 'version', 'type', 'body', 'idempotency'],
};

/** A bundle does without the checksums: it is refused as a whole if any leaf differs. */
export const insertLedgerRows: Insertion<LedgerRow> = {
  table: 'events',
  columns: [...insertEvents.columns, 'checksum'],
};

export const insertNodes: Insertion<NodeRow> = { table: 'tree_nodes', columns: ['id', 'hash'] };

export const insertSeal: Insertion<[format: number, note: string]> = { table: 'seal', columns: ['format', 'note'] };

export const insertContents: Insertion<[run: string, sha256: string, bytes: Uint8Array]> = {
  table: 'contents',
  columns: ['run', 'sha256', 'bytes'],
  onConflict: 'on conflict do nothing',
};

export const RUN_COLUMNS = [
  'run',
  'kind',
  'outcome',
  'started_at',
  'ended_at',
  'model',
  'digest',
  'authorization_id',
  'approved_by',
  'refusal',
  'labels',
] as const satisfies readonly (keyof RunRow)[];

export type ProjectionRow = [seq: number, ...columns: (string | null)[]];

/** `seq` is that of the run's first event, and never changes. */
export function projectionRow(seq: number, row: RunRow): ProjectionRow {
  return [seq, ...RUN_COLUMNS.map((column) => row[column])];
}

export const upsertRunRows: Insertion<ProjectionRow> = {
  table: 'run_rows',
  columns: ['seq', ...RUN_COLUMNS],
  onConflict: `on conflict (run) do update set ${RUN_COLUMNS.slice(1).map((name) => `${name} = excluded.${name}`)}`,
};

/** One statement, so that the seal and the last row come from the same moment. */
export const selectSeal: Statement<[], [format: number, note: string, lastSeq: number | null]> = (db) =>
  db.selectFrom('seal').select(['format', 'note', sql`(select max(seq) from events)`.as('last_seq')]);

export const updateSeal: Statement<[note: string]> = (db) => db.updateTable('seal').set({ note: given });

export const selectLeaf: Statement<[seq: number], LeafRow> = (db) =>
  db.selectFrom('events').select(['seq', 'body']).where('seq', '=', given);

export const selectLeaves: Statement<[from: number, to: number], LeafRow> = (db) =>
  db.selectFrom('events').select(['seq', 'body']).where('seq', '>=', given).where('seq', '<', given).orderBy('seq');

export const selectLeavesFrom: Statement<[from: number, limit: number], LeafRow> = (db) =>
  db.selectFrom('events').select(['seq', 'body']).where('seq', '>=', given).orderBy('seq').limit(given);

export const selectStream: Statement<[stream: string], LeafRow> = (db) =>
  db.selectFrom('events').select(['seq', 'body']).where('stream', '=', given).orderBy('version');

export const selectStreamHead: Statement<[stream: string], [stream: string, version: number]> = (db) =>
  db
    .selectFrom('events')
    .select(['stream', 'version'])
    .where('stream', '=', given)
    .orderBy('version', 'desc')
    .limit(sql.lit(1));

export const selectStreamNames: Statement<[from: string, to: string, size: number, limit: number], [string]> = (db) =>
  db
    .selectFrom('events')
    .select('stream')
    .distinct()
    .where('stream', '>=', given)
    .where('stream', '<', given)
    .where('seq', '<', given)
    .orderBy('stream')
    .limit(given);

/** The `idempotency` column. Keys belong to a stream, and neither may hold a line break. */
export function scopedKey(stream: string, idempotencyKey: string | undefined): string | null {
  return idempotencyKey === undefined ? null : `${stream}\n${idempotencyKey}`;
}

export const selectKeyed: Statement<[scopedKey: string], LeafRow> = (db) =>
  db.selectFrom('events').select(['seq', 'body']).where('idempotency', '=', given);

export const selectNode: Statement<[id: number], NodeRow> = (db) =>
  db.selectFrom('tree_nodes').select(['id', 'hash']).where('id', '=', given);

export const selectContent: Statement<[run: string, sha256: string], [bytes: Buffer]> = (db) =>
  db
    .selectFrom('contents')
    .select('bytes')
    .where('run', '=', given)
    .where('sha256', '=', given)
    .where('bytes', 'is not', null);

export const selectContentSizes: Statement<[run: string], [run: string, sha256: string, bytes: number]> = (db) =>
  db
    .selectFrom('contents')
    .select(['run', 'sha256', sql`length(bytes)`.as('size')])
    .where('run', '=', given)
    .where('bytes', 'is not', null);

/** The row stays: deleting one makes SQLite move its neighbours, which can leave copies that no erasure reaches. */
export const eraseContents: Statement<[run: string]> = (db) =>
  db.updateTable('contents').set({ bytes: sql`null` }).where('run', '=', given).where('bytes', 'is not', null);

export const selectFormat: Statement<[], [format: number]> = (db) => db.selectFrom('seal').select('format');
