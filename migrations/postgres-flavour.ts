import { PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler, sql } from 'kysely';
import type { Flavour } from './flavour.ts';

/** PostgreSQL reads no part of a JSON text that holds an escaped NUL anywhere, so views show U+FFFD in its place. */
function readable(json: string): string {
  const replaced = String.raw`regexp_replace(${json}, '(?<!\\)((?:\\\\)*)\\u0000', '\1${'\ufffd'}', 'g')`;
  return String.raw`(case when strpos(${json}, '\u0000') = 0 then ${json} else ${replaced} end)::json`;
}

const text = (json: string, path: string): string => `(${readable(json)} #>> '{${path.replaceAll('.', ',')}}')`;

export const postgresFlavour: Flavour = {
  name: 'postgres',
  dialect: {
    createAdapter: () => new PostgresAdapter(),
    createIntrospector: (db) => new PostgresIntrospector(db),
    createQueryCompiler: () => new PostgresQueryCompiler(),
  },
  types: { integer: sql`bigint`, text: sql`text collate "C"`, bytes: sql`bytea` },
  tableOptions: sql``,
  guards: [
    `create or replace function events_refuse_change() returns trigger language plpgsql as
$$ begin raise exception 'events are append-only'; end $$`,
    `create trigger events_no_change before delete or update or truncate on events
for each statement execute function events_refuse_change()`,
    // ANALYZE would otherwise keep samples of retained content in the catalogue, where no erasure reaches them.
    'alter table contents alter column bytes set statistics 0',
  ],
  text,
  // The planner may evaluate a column before the filter that selects its event type, so the cast must never fail.
  integer: (json, path) =>
    `substring(replace(replace(${text(json, path)}, 'true', '1'), 'false', '0') from '^-?[0-9]{1,18}$')::bigint`,
  elements: (json, path, alias) => `json_array_elements_text(${text(json, path)}::json) as ${alias}(value)`,
};
