import { setTimeout as sleep } from 'node:timers/promises';
import { Client, DatabaseError, TypeOverrides, types } from 'pg';
import { messageOf, VouchlogError } from '../../errors.ts';
import type { Address } from './address.ts';
import { refusedBy, unavailable } from './server-error.ts';

export type Settings = Readonly<Record<string, string>>;

const CONNECT_TIMEOUT_MS = 10_000;
const STARTING_OR_FULL = /^(?:57P|53300)/;

const numbers = new TypeOverrides();
numbers.setTypeParser(types.builtins.INT8, Number);

/** What vouchlog relies on is set on each session, whatever the defaults of the server, database or role. */
async function configure(client: Client, { schema, location }: Address, more: Settings): Promise<void> {
  const settings = {
    search_path: `"${schema}", pg_temp`,
    client_encoding: 'UTF8',
    standard_conforming_strings: 'on',
    bytea_output: 'hex',
    row_security: 'off',
    jit: 'off',
    ...more,
  };
  const { rows } = await client.query({
    text: `select current_setting('server_encoding') as encoding,
      set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false),
      (select count(set_config(key, value, false)) from json_each_text($1))`,
    values: [JSON.stringify(settings)],
    ...{ query_timeout: CONNECT_TIMEOUT_MS },
  });
  // SQL_ASCII converts nothing, so it too returns the bytes that were sent.
  if (!['UTF8', 'SQL_ASCII'].includes(rows[0].encoding))
    throw new VouchlogError(
      'ledger-unavailable',
      `The database of ${location} has the encoding ${rows[0].encoding}, which cannot hold all text. Use one made with "createdb --encoding UTF8 --template template0".`,
    );
}

function failure(location: string, error: unknown): VouchlogError {
  if (error instanceof VouchlogError) return error;
  if (error instanceof DatabaseError) return refusedBy(location, error);
  if (/password must be/.test(messageOf(error)))
    return unavailable(location, 'the server asks for a password', 'Give it in PGPASSWORD or in the URL.');
  return unavailable(location, error, 'Check that the server is running, and the address and its sslmode.');
}

export interface Patience {
  readonly waitMs: number;
  /** A server that has answered before is probably restarting. One that never has is probably misnamed. */
  readonly answeredBefore: boolean;
}

/** A connection on which statements are sent without waiting for the answers to earlier ones. */
export async function connect(address: Address, settings: Settings, patience: Patience): Promise<Client> {
  const deadline = performance.now() + patience.waitMs;
  for (;;) {
    const client = new Client({
      fallback_application_name: 'vouchlog',
      ...address.config,
      ...{ pipeline: true },
      types: numbers,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_TIMEOUT_MS,
    });
    // Each statement hears of a failure itself. Without a listener, the event would also end the process.
    client.on('error', () => {});
    try {
      await client.connect();
      await configure(client, address, settings);
      return client;
    } catch (error) {
      client.connection.stream.destroy();
      const passing =
        error instanceof DatabaseError ? STARTING_OR_FULL.test(error.code ?? '') : patience.answeredBefore;
      if (!passing || performance.now() > deadline) throw failure(address.location, error);
    }
    await sleep(50 + Math.random() * 150);
  }
}

/** Says goodbye, but does not wait for a server that no longer answers. */
export async function disconnect(client: Client): Promise<void> {
  const timer = setTimeout(() => client.connection.stream.destroy(), 1000);
  await client.end();
  clearTimeout(timer);
}
