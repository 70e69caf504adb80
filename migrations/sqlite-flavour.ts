import { SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler, sql } from 'kysely';
import type { Flavour } from './flavour.ts';

// ABORT would make SQLite keep a journal for every single insert, in order to undo just that one.
const refuse = "begin select raise(rollback, 'events are append-only'); end";
const extract = (json: string, path: string): string => `json_extract(${json}, '$.${path}')`;

export const sqliteFlavour: Flavour = {
  name: 'sqlite',
  dialect: {
    createAdapter: () => new SqliteAdapter(),
    createIntrospector: (db) => new SqliteIntrospector(db),
    createQueryCompiler: () => new SqliteQueryCompiler(),
  },
  types: { integer: sql`integer`, text: sql`text`, bytes: sql`blob` },
  tableOptions: sql`strict`,
  guards: [
    `create trigger events_no_update before update on events ${refuse}`,
    `create trigger events_no_delete before delete on events ${refuse}`,
    // REPLACE deletes the rows in its way without firing the delete trigger.
    `create trigger events_no_replace before insert on events
when exists (select 1 from events where seq = new.seq)
  or exists (select 1 from events where stream = new.stream and version = new.version) ${refuse}`,
  ],
  text: extract,
  integer: extract,
  elements: (json, path, alias) => `json_each(${json}, '$.${path}') as ${alias}`,
};
