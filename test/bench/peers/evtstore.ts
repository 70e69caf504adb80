import { createProvider, migrate } from 'evtstore/provider/knex.js';
import knex from 'knex';
import type { Append, Contender } from '../workload.ts';

const KIND = 'deploy';
const PAGE = 2000;

/** Straight on its storage provider, without the aggregate that a command would load first, and on the faster driver. */
export async function open(filename: string, pragmas: string[]): Promise<Contender> {
  const client = knex({ client: 'better-sqlite3', connection: { filename }, useNullAsDefault: true });
  for (const pragma of pragmas) await client.raw(`pragma ${pragma}`);
  await migrate({ client, events: 'events', bookmarks: 'bookmarks' });
  const providerOn = (db) => createProvider({ events: () => db('events'), bookmarks: () => db('bookmarks') });
  const provider = providerOn(client);
  const append = (to, { stream, version, events }: Append) =>
    to.append(KIND, stream, version + 1, to.createEvents(KIND, stream, version + 1, events));
  return {
    append: (request) => append(provider, request),
    appendTogether: (requests) =>
      client.transaction(async (transaction) => {
        const inside = providerOn(transaction);
        for (const request of requests) await append(inside, request);
      }),
    readStream: async (stream) => (await provider.getEventsFor(KIND, stream)).length,
    async scan() {
      for (let count = 0; ; count += PAGE) {
        const { length } = await provider.getEventsFrom(KIND, count, PAGE);
        if (length < PAGE) return count + length;
      }
    },
    close: () => client.destroy(),
  };
}
