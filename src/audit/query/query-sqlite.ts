import type { Statement } from 'better-sqlite3';
import { messageOf, VouchlogError } from '../../errors.ts';
import { Connection } from '../../ledger/sqlite/connection.ts';
import { openDatabase } from '../../ledger/sqlite/database.ts';
import { storeError } from '../../ledger/sqlite/store-error.ts';
import type { Store } from '../../ledger/store.ts';
import type { QueryEngine } from './query.ts';
import { readAhead } from './read-ahead.ts';

const BATCH = 512;

export function sqliteEngine(store: Store): QueryEngine {
  return async (sql) => {
    // A bundle's tables exist only in its own connection, which is frozen.
    const own = !(store instanceof Connection);
    const db = store instanceof Connection ? store.db : openDatabase(store.location, { readonly: true });
    const release = (): unknown => own && db.close();
    const explained = (error: unknown): unknown =>
      /^SQLITE_(?!ERROR|READONLY|MISMATCH|TOOBIG)/.test(String((error as { code?: string }).code))
        ? storeError(error, store.location)
        : new VouchlogError(
            'invalid-input',
            `Cannot run the query: ${messageOf(error)}. "vouchlog help query" lists the views.`,
          );

    function* rowsOf(statement: Statement): Generator<unknown[][]> {
      try {
        const batch: unknown[][] = [];
        for (const row of statement.iterate()) if (batch.push(row as unknown[]) === BATCH) yield batch.splice(0);
        yield batch;
      } catch (error) {
        throw explained(error);
      } finally {
        release();
      }
    }

    try {
      const statement = db.prepare(sql);
      if (!statement.readonly) throw new Error('it would write, and a query only reads');
      return {
        columns: statement.columns().map(({ name }) => name),
        rows: readAhead(rowsOf(statement.raw().safeIntegers())),
      };
    } catch (error) {
      release();
      throw explained(error);
    }
  };
}
