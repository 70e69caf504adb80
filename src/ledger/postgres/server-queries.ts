import type { Queries, Statement } from '../store.ts';
import { type Command, commandForEach, commandOf } from './commands.ts';

// An extension's tables are no sign that the schema is taken. The catalogue shows tables whatever the role may read.
const SELECT_TABLES = `select relname, has_schema_privilege(relnamespace, 'usage')
  from pg_class c join pg_namespace n on n.oid = relnamespace
  where nspname = $1 and relkind in ('r', 'p')
    and not exists (select from pg_depend where classid = c.tableoid and objid = c.oid and deptype = 'e')`;

/** The reads, over some way of sending a command. */
export abstract class ServerQueries implements Queries {
  protected readonly schema: string;

  constructor(schema: string) {
    this.schema = schema;
  }

  abstract send<Row>(command: Command, timeoutMs?: number): Promise<Row[]>;

  select<P extends readonly unknown[], Row>(statement: Statement<P, Row>, ...parameters: P): Promise<Row[]> {
    return this.send(commandOf(statement, parameters));
  }

  async selectEach<Key extends string | number, Row>(
    statement: Statement<[Key], Row>,
    keys: readonly Key[],
  ): Promise<Row[]> {
    return keys.length === 0 ? [] : this.send(commandForEach(statement, keys));
  }

  async tableNames(): Promise<string[]> {
    const rows = await this.send<[name: string, usable: boolean]>({ text: SELECT_TABLES, values: [this.schema] });
    // The search path skips a schema that the role may not use, and its tables would then seem lost. Named, it is refused.
    if (rows[0]?.[1] === false) await this.send({ text: `select from "${this.schema}".seal` });
    return rows.map(([name]) => name);
  }
}
