import type { Database, Statement as Prepared } from 'better-sqlite3';
import { sql } from 'kysely';
import { builderFor } from '../../../migrations/flavour.ts';
import { sqliteFlavour } from '../../../migrations/sqlite-flavour.ts';
import { given } from '../statements.ts';
import type { Builder, Insertion, Statement, Transaction } from '../store.ts';
import { storeError } from './store-error.ts';

const builder: Builder = builderFor(sqliteFlavour);

const selectTableNames: Statement<[], [string]> = () =>
  builder.selectFrom('sqlite_schema').select('name').where('type', '=', 'table');

/** Any failure ends the transaction anyway, and saying so spares SQLite a journal for each statement. */
function insertInto({ table, columns, onConflict = '' }: Insertion<readonly unknown[]>): Statement {
  const values = Object.fromEntries(columns.map((column) => [column, given]));
  return (db) => db.insertInto(table).orRollback().values(values).modifyEnd(sql.raw(onConflict));
}

/** One SQLite connection and its prepared statements. */
export class Connection implements Transaction {
  undisturbed = false;
  readonly db: Database;
  largestInsert = 0;
  readonly #prepared = new WeakMap<object, { prepared: Prepared; values: readonly unknown[] }>();

  constructor(db: Database) {
    this.db = db;
  }

  #prepare(
    key: object,
    statement: (db: Builder) => ReturnType<Statement>,
  ): { prepared: Prepared; values: readonly unknown[] } {
    let entry = this.#prepared.get(key);
    if (!entry) {
      const { sql: text, parameters } = statement(builder).compile();
      const prepared = this.db.prepare(text);
      entry = { prepared: prepared.reader ? prepared.raw() : prepared, values: parameters };
      this.#prepared.set(key, entry);
    }
    return entry;
  }

  async select<P extends readonly unknown[], Row>(statement: Statement<P, Row>, ...parameters: P): Promise<Row[]> {
    try {
      const { prepared, values } = this.#prepare(statement, statement);
      return prepared.all(...(parameters.length > 0 ? parameters : values)) as Row[];
    } catch (error) {
      throw storeError(error, this.db.name);
    }
  }

  async selectEach<Key extends string | number, Row>(
    statement: Statement<[Key], Row>,
    keys: readonly Key[],
  ): Promise<Row[]> {
    const rows: Row[] = [];
    if (keys.length === 0) return rows;
    // Outside a transaction each statement takes the file lock anew, which costs more than the look-up.
    const batched = keys.length > 2 && !this.db.inTransaction;
    try {
      const { prepared } = this.#prepare(statement, statement);
      if (batched) this.run('begin');
      for (const key of keys) for (const row of prepared.all(key)) rows.push(row as Row);
      return rows;
    } catch (error) {
      throw storeError(error, this.db.name);
    } finally {
      if (batched && this.db.inTransaction) this.run('rollback');
    }
  }

  async tableNames(): Promise<string[]> {
    return (await this.select(selectTableNames)).flat();
  }

  async execute<P extends readonly unknown[]>(statement: Statement<P>, ...parameters: P): Promise<void> {
    const { prepared, values } = this.#prepare(statement, statement);
    prepared.run(...(parameters.length > 0 ? parameters : values));
  }

  async insert<Row extends readonly unknown[]>(insertion: Insertion<Row>, rows: readonly Row[]): Promise<void> {
    const { prepared } = this.#prepare(insertion, (db) => insertInto(insertion)(db));
    for (const row of rows) prepared.run(...row);
    this.largestInsert = Math.max(this.largestInsert, rows.length);
  }

  readonly #commands = new Map<string, Prepared>();

  /** Runs a transaction command or a pragma, and returns its first value. */
  run(command: string): unknown {
    let prepared = this.#commands.get(command);
    if (!prepared) {
      prepared = this.db.prepare(command);
      this.#commands.set(command, prepared.reader ? prepared.pluck() : prepared);
    }
    return prepared.reader ? prepared.get() : prepared.run();
  }
}
