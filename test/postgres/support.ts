import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { openLedger } from '../../src/audit/open-ledger.ts';
import { sql } from '../support/postgres.ts';
import { authorizationFor } from '../support/runs.ts';

export const event = (data: unknown = {}) => [{ type: 'noted', data }];

export const retaining = authorizationFor({ disclosure: { retain: 'content' } });

/** A ledger that is closed when the test ends. */
export async function opened(t, location: string, options = {}) {
  const ledger = await openLedger({ location, ...options });
  t.after(() => ledger.close());
  return ledger;
}

export async function assertSound(ledger, size?: number) {
  const result = await ledger.verify();
  assert.deepEqual(result.problems, []);
  if (size !== undefined) assert.equal(result.size, size);
}

/** As a superuser can, past the trigger. */
export const tamper = (url: string, text: string) => sql(url, `set session_replication_role = replica; ${text}`);

type Fault = 'lose-commit' | 'lose-answer' | 'hang';

/** Stands between a ledger and the test's own server, counts round trips, and fails the next COMMIT on demand. */
export async function relay(t, url: string) {
  const target = new URL(url);
  const sockets: Socket[] = [];
  const state = { url: '', roundTrips: 0, faults: [] as Fault[] };
  const listener = createServer({ noDelay: true }, (client) => {
    const server = connect({ port: Number(target.port), host: target.hostname, noDelay: true });
    let fault: Fault | undefined;
    let answered = true;
    for (const socket of [client, server]) sockets.push(socket.on('error', () => {}));
    client.on('close', () => server.end());
    server.on('close', () => fault === 'hang' || client.end());
    client.on('data', (bytes) => {
      if (answered) state.roundTrips++;
      answered = false;
      if (bytes.includes('commit\0')) fault = state.faults.shift();
      if (fault === 'lose-commit') client.destroy();
      else server.write(bytes);
    });
    server.on('data', (bytes) => {
      answered = true;
      if (!fault) client.write(bytes);
      else if (fault === 'lose-answer' && bytes.includes('COMMIT\0')) client.destroy();
    });
  }).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  t.after(() => {
    listener.close();
    for (const socket of sockets) socket.destroy();
  });
  state.url = url.replace(`:${target.port}/`, `:${(listener.address() as { port: number }).port}/`);
  return state;
}
