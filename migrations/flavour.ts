import { type Dialect, DummyDriver, Kysely, type Logger, type RawBuilder } from 'kysely';

/** All that differs between the SQL of two stores. Fragments are SQL text, made from the migrations' own constants. */
export interface Flavour {
  readonly name: 'sqlite' | 'postgres';
  readonly dialect: Pick<Dialect, 'createAdapter' | 'createIntrospector' | 'createQueryCompiler'>;
  /** Column types. Text compares byte by byte. */
  readonly types: Readonly<Record<'integer' | 'text' | 'bytes', RawBuilder<unknown>>>;
  /** Follows the closing bracket of `create table`. */
  readonly tableOptions: RawBuilder<unknown>;
  /** The statements that make `events` refuse every change but an append. */
  readonly guards: readonly string[];
  /** The string, or the JSON of the object or array, at a dotted path in some JSON; null where there is none. */
  text(json: string, path: string): string;
  integer(json: string, path: string): string;
  /** A table named `alias`, to join with a comma, whose column `value` is each element of the array at the path. */
  elements(json: string, path: string, alias: string): string;
}

/** Builds SQL and runs none. `log` hears each statement that it is asked to execute. */
export function builderFor({ dialect }: Flavour, log?: Logger): Kysely<unknown> {
  return new Kysely({ dialect: { ...dialect, createDriver: () => new DummyDriver() }, log });
}
