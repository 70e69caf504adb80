import type { Kysely } from 'kysely';
import * as tables from './0001-tables.ts';
import * as views from './0002-views.ts';
import { builderFor, type Flavour } from './flavour.ts';

const migrations: readonly { up(db: Kysely<unknown>, flavour: Flavour): Promise<void> }[] = [tables, views];

/**
 * The statements that build an empty ledger. They run in the transaction that writes the first event, so a ledger is
 * whole or absent; `verify` compares a ledger with them, and `rebuild` repairs it from them.
 */
export async function schemaSql(flavour: Flavour): Promise<string[]> {
  const statements: string[] = [];
  const db = builderFor(flavour, ({ query }) => void statements.push(query.sql));
  for (const migration of migrations) await migration.up(db, flavour);
  return statements;
}
