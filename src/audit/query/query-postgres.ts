import { DatabaseError, type QueryArrayConfig, type QueryArrayResult, types } from 'pg';
import { VouchlogError } from '../../errors.ts';
import { connect, disconnect } from '../../ledger/postgres/connect.ts';
import type { PostgresStore } from '../../ledger/postgres/postgres-store.ts';
import { serverError } from '../../ledger/postgres/server-error.ts';

const BATCH = 512;
const SETTINGS = { default_transaction_read_only: 'on', cursor_tuple_fraction: '1' };

// A superuser's functions can write files on the server, which no read-only transaction prevents.
const BEGIN = `begin isolation level repeatable read, read only;
  select set_config('role', rolname, true) from pg_roles
    where rolname = 'pg_read_all_data' and current_setting('is_superuser')::boolean`;

const { BOOL, BYTEA, FLOAT4, FLOAT8, INT2, INT4, INT8, NUMERIC } = types.builtins;
const PARSED: readonly number[] = [BOOL, BYTEA, FLOAT4, FLOAT8, INT2, INT4];

/** As SQLite would give them: sums are numbers, and JSON and times stay text. */
function getTypeParser(oid: number): (text: string) => unknown {
  if (oid === INT8 || oid === NUMERIC) return (text) => (/^-?\d+$/.test(text) ? BigInt(text) : Number(text));
  return PARSED.includes(oid) ? types.getTypeParser(oid) : String;
}

/** By SQLSTATE: the server, and not the SQL, is at fault. 08P01 answers a statement with parameters. */
const SERVER_FAULT = /^(?:08(?!P01)|25P03|5[378]|XX)/;

/**
 * The statement runs alone, as the extended protocol demands, in a read-only transaction that is never committed, on
 * a connection that ends with it. A plan is short, and cannot be read through a cursor.
 */
export async function queryPostgres(
  { address }: PostgresStore,
  sql: string,
  isPlan: boolean,
): Promise<{ columns: string[]; rows: AsyncIterable<unknown[][]> }> {
  const client = await connect(address, SETTINGS, { waitMs: 0, answeredBefore: true });
  const run = async (text: string, queryMode?: 'extended'): Promise<QueryArrayResult> => {
    try {
      return await client.query({ text, queryMode, rowMode: 'array', types: { getTypeParser } } as QueryArrayConfig);
    } catch (error) {
      await disconnect(client);
      if (!(error instanceof DatabaseError) || SERVER_FAULT.test(error.code ?? ''))
        throw serverError(address.location, error);
      const message = `Cannot run the query: ${error.message}. "vouchlog help query" lists the views.`;
      throw new VouchlogError('invalid-input', message, { cause: error });
    }
  };
  const next = (): Promise<QueryArrayResult> => run(`fetch ${BATCH} from answer`);

  await run(BEGIN);
  const opened = await run(isPlan ? sql : `declare answer no scroll cursor for ${sql}`, 'extended');
  const first = isPlan ? opened : await next();
  async function* rows(): AsyncGenerator<unknown[][]> {
    try {
      let batch = first.rows;
      for (; !isPlan && batch.length === BATCH; batch = (await next()).rows) yield batch;
      yield batch;
    } finally {
      await disconnect(client);
    }
  }
  return { columns: first.fields.map(({ name }) => name), rows: rows() };
}
