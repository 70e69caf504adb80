import { schemaSql } from '../../../migrations/index.ts';
import { postgresFlavour } from '../../../migrations/postgres-flavour.ts';
import type { ServerTransaction } from './server-transaction.ts';

export interface SchemaObject {
  readonly type: string;
  readonly name: string;
  readonly sql: string;
}

export interface FoundObject extends SchemaObject {
  /** What a trigger, rule or index belongs to. */
  readonly table: string | null;
}

/** What the migrations make, in their order. */
export async function expectedObjects(): Promise<SchemaObject[]> {
  return (await schemaSql(postgresFlavour)).flatMap((sql) => {
    const [, type, name] = /^create (?:or replace |unique )?(\w+) "?(\w+)/.exec(sql) ?? [];
    return type && name ? [{ type, name, sql }] : [];
  });
}

// Spells each object much as the migrations do. What would change its behaviour and has no place there is appended.
// Of a view it gives only the columns.
const SELECT_OBJECTS = `
with relation as (select * from pg_class where relnamespace = to_regnamespace(current_schema())::oid)
select 'table', relname::text, null::text, concat('create table ', relname, (
    select string_agg(concat(' ', attname, ' ', format_type(atttypid, atttypmod), ' collate ' || collname,
      case when exists (select from pg_index where indrelid = r.oid and indisprimary and indkey::text = attnum::text)
        then ' primary key' when attnotnull then ' not null' end), ',' order by attnum)
    from pg_attribute left join pg_collation c on c.oid = attcollation
    where attrelid = r.oid and attnum > 0 and not attisdropped),
    case when relpersistence <> 'p' then ' unlogged' end,
    case when relrowsecurity then ' filtered' end,
    case when exists (select from pg_inherits where inhparent = r.oid) then ' inherited' end)
  from relation r where relkind = 'r'
union all
select 'view', relname, null, (select string_agg(quote_ident(attname), ',' order by attnum)
    from pg_attribute where attrelid = r.oid and attnum > 0)
  from relation r where relkind = 'v'
union all
select 'index', i.relname, r.relname, concat(pg_get_indexdef(i.oid, 0, true),
    case when not (indisvalid and indisready) then ' invalid' end)
  from pg_index join relation i on i.oid = indexrelid join relation r on r.oid = indrelid
union all
select 'trigger', tgname, relname, concat(pg_get_triggerdef(t.oid, true),
    case when tgenabled not in ('O', 'A') then ' disabled' end)
  from pg_trigger t join relation r on r.oid = tgrelid where not tgisinternal
union all
select 'rule', rulename, relname, '' from pg_rewrite join relation r on r.oid = ev_class where rulename <> '_RETURN'
union all
select 'function', proname, null,
    concat('create or replace function ', proname, ' returns trigger language plpgsql as $$', prosrc, '$$')
  from pg_proc where pronamespace = to_regnamespace(current_schema())::oid and prorettype = 'trigger'::regtype`;

/** What the schema holds. Any role may ask, also on a replica. */
export async function foundObjects(transaction: ServerTransaction): Promise<FoundObject[]> {
  const rows = await transaction.send<[string, string, string | null, string]>({ text: SELECT_OBJECTS });
  return rows.map(([type, name, table, sql]) => ({ type, name, table, sql }));
}

export function isSame(one: SchemaObject, other: SchemaObject): boolean {
  return one.type === other.type && one.name === other.name;
}

const SELECT_GRANTS = `
select format('grant %s %s on %I to %s', privilege_type, '(' || quote_ident(attname) || ')', relname,
    case grantee when 0 then 'public' else grantee::regrole::text end)
  from pg_class c,
    lateral (select null, relacl union all select attname, attacl from pg_attribute where attrelid = c.oid) as a(attname, acl),
    aclexplode(acl)
  where relnamespace = to_regnamespace(current_schema())::oid and relname = any($1::name[])`;

/** Runs `replace`, which makes tables and views anew, and gives each role what it had on the old ones. */
export async function keepingGrants(
  transaction: ServerTransaction,
  objects: readonly SchemaObject[],
  replace: () => Promise<void>,
): Promise<void> {
  const grants = await transaction.send<[string]>({ text: SELECT_GRANTS, values: [objects.map(({ name }) => name)] });
  await replace();
  for (const [text] of grants) transaction.post({ text });
}
