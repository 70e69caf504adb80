import type { CompiledQuery } from 'kysely';
import { builderFor } from '../../../migrations/flavour.ts';
import { postgresFlavour } from '../../../migrations/postgres-flavour.ts';
import { sha256 } from '../../proof/sha256.ts';
import type { Builder, Insertion } from '../store.ts';
import { type ColumnArray, columnArray } from './column-array.ts';

/** One message to the server. With a name, its plan is kept for the rest of the session. */
export interface Command {
  readonly text: string;
  readonly values?: readonly unknown[];
  readonly name?: string;
}

type Compilable = (db: Builder) => { compile(): CompiledQuery };

const builder: Builder = builderFor(postgresFlavour);
const compiled = new WeakMap<Compilable, Command>();

export function prepared(text: string, values?: readonly unknown[]): Command {
  return { text, values, name: sha256(text).slice(0, 32) };
}

/** A statement is prepared on its second use: one that is built for a single call would only fill the server's memory. */
export function commandOf(statement: Compilable, parameters: readonly unknown[] = []): Command {
  let command = compiled.get(statement);
  if (!command) {
    const { sql: text, parameters: values } = statement(builder).compile();
    command = { text, values };
  } else if (!command.name) command = prepared(command.text, command.values);
  compiled.set(statement, command);
  return parameters.length > 0 ? { ...command, values: parameters } : command;
}

/** `offset 0` keeps the planner from turning the look-ups into one join over the whole table. */
export function commandForEach(statement: Compilable, keys: readonly (string | number)[]): Command {
  const { type, bytes } = columnArray(keys);
  const one = commandOf(statement).text.replace('$1', 'wanted.key');
  const text = `select found.* from unnest($1::${type}[]) as wanted(key), lateral (${one} offset 0) as found`;
  return prepared(text, [bytes]);
}

export function insertCommand<Row extends readonly unknown[]>(
  insertion: Insertion<Row>,
  rows: readonly Row[],
): Command {
  const { table, columns, onConflict = '' } = insertion;
  const arrays = columns.map((_, index): ColumnArray => columnArray(rows.map((row) => (row[index] ?? null) as never)));
  const source = arrays.map(({ type }, index) => `$${index + 1}::${type}[]`);
  return prepared(
    `insert into ${table} (${columns}) select * from unnest(${source}) ${onConflict}`,
    arrays.map(({ bytes }) => bytes),
  );
}
