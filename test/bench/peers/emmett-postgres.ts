import { getPostgreSQLEventStore } from '@event-driven-io/emmett-postgresql';
import pg from 'pg';
import type { Contender } from '../workload.ts';

export async function open(connectionString: string, connections: number): Promise<Contender> {
  const pool = new pg.Pool({ connectionString, max: connections, idleTimeoutMillis: 0 });
  const store = getPostgreSQLEventStore(connectionString, { connectionOptions: { pool } });
  await store.schema.migrate();
  return {
    append: ({ stream, version, events }) =>
      store.appendToStream(stream, events, { expectedStreamVersion: BigInt(version) }),
    close: () => pool.end(),
  };
}
