import { sql } from 'kysely';
import {
  given,
  type LeafRow,
  type LedgerRow,
  type NodeRow,
  type ProjectionRow,
  RUN_COLUMNS,
} from '../../ledger/statements.ts';
import type { Statement } from '../../ledger/store.ts';
import { RUN_PREFIX } from '../../ledger/streams.ts';

export const selectEventRows: Statement<[from: number, to: number], LedgerRow> = (db) =>
  db
    .selectFrom('events')
    .select(['seq', 'stream', 'version', 'type', 'body', 'idempotency', 'checksum'])
    .where('seq', '>=', given)
    .where('seq', '<', given)
    .orderBy('seq');

export const selectEventCount: Statement<[], [count: number]> = (db) =>
  db.selectFrom('events').select(sql`count(*)`.as('count'));

export const selectBeforeFirst: Statement<[], [seq: number]> = (db) =>
  db.selectFrom('events').select('seq').where('seq', '<', 0).limit(100);

/** For an event, the one before it in its stream. */
export const selectPredecessor: Statement<[seq: number], [seq: number, before: number | null, type: string | null]> = (
  db,
) =>
  db
    .selectFrom('events as e')
    .leftJoin('events as p', (join) => join.onRef('p.stream', '=', 'e.stream').on('p.version', '=', sql`e.version - 1`))
    .select(['e.seq', 'p.seq as before', 'p.type'])
    .where('e.seq', '=', given);

export const selectStreamPage: Statement<[stream: string, afterVersion: number, limit: number], LeafRow> = (db) =>
  db
    .selectFrom('events')
    .select(['seq', 'body'])
    .where('stream', '=', given)
    .where('version', '>', given)
    .orderBy('version')
    .limit(given);

export const selectNodes: Statement<[fromId: number, toId: number], NodeRow> = (db) =>
  db.selectFrom('tree_nodes').select(['id', 'hash']).where('id', '>=', given).where('id', '<', given);

const LAST_SEQ = sql<number>`(select max(seq) from events)`;

/** A node past the end would be in the way of the writer that reaches it. */
export const selectStrayNodes: Statement<[], [id: number]> = (db) =>
  db
    .selectFrom('tree_nodes')
    .select('id')
    .where((eb) => eb.or([eb('id', '<', 64), eb('id', '>=', sql`(${LAST_SEQ} + 2) * 64`)]))
    .limit(100);

export const selectProjectionRows: Statement<[from: number, to: number], ProjectionRow> = (db) =>
  db
    .selectFrom('run_rows')
    .select(['seq', ...RUN_COLUMNS])
    .where('seq', '>=', given)
    .where('seq', '<', given);

export const selectStrayProjectionRows: Statement<[], [run: string]> = (db) =>
  db
    .selectFrom('run_rows')
    .select('run')
    .where((eb) => eb.or([eb('seq', '<', 0), eb('seq', '>', LAST_SEQ)]))
    .limit(100);

export const selectAnyContent: Statement<[], [run: string]> = (db) =>
  db.selectFrom('contents').select('run').where('bytes', 'is not', null).limit(1);

export const selectStrayContent: Statement<[], [run: string]> = (db) =>
  db
    .selectFrom('contents')
    .select('run')
    .distinct()
    .where('bytes', 'is not', null)
    .where(sql<boolean>`not exists (select 1 from events where stream = ${sql.lit(RUN_PREFIX)} || contents.run)`)
    .limit(100);
