import { getSQLiteEventStore, readMessagesBatch, sqliteConnection } from '@event-driven-io/emmett-sqlite';
import type { Append, Contender } from '../workload.ts';

/** One shared connection, with the writes queued for it: by default Emmett opens the file anew for every call. */
export async function open(fileName: string, pragmas: string[]): Promise<Contender> {
  const connection = sqliteConnection({ fileName });
  for (const pragma of pragmas) await connection.query(`pragma ${pragma}`);
  const store = getSQLiteEventStore({ fileName, connectionOptions: { singleton: true, connection } });
  await store.schema.migrate();
  const append = ({ stream, version, events }: Append) =>
    store.appendToStream(stream, events, { expectedStreamVersion: BigInt(version) });
  let turn: Promise<unknown> = Promise.resolve();
  return {
    append(request) {
      turn = turn.then(() => append(request));
      return turn;
    },
    appendTogether: (requests) =>
      connection.withTransaction(async () => {
        for (const request of requests) await append(request);
      }),
    readStream: async (stream) => (await store.readStream(stream)).events.length,
    async scan() {
      let count = 0;
      for (let after = 0n, more = true; more; ) {
        const batch = await readMessagesBatch(connection, { after, batchSize: 2000 });
        count += batch.messages.length;
        [after, more] = [batch.currentGlobalPosition, batch.areEventsLeft];
      }
      return count;
    },
    close: () => connection.close(),
  };
}
