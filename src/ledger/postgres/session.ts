import type { Socket } from 'node:net';
import type { Client, QueryArrayConfig } from 'pg';
import { ConnectionLost } from '../store.ts';
import type { Address } from './address.ts';
import type { Command } from './commands.ts';
import { connect, disconnect, type Settings } from './connect.ts';
import { serverError } from './server-error.ts';

/** The longest that a timer can wait: for statements whose time grows with the ledger. */
export const UNHURRIED = 2 ** 31 - 1;

/** One connection, until it is lost. */
export class Session {
  lost = false;
  readonly #client: Client;
  readonly #socket: Socket;
  readonly #location: string;
  readonly #timeoutMs: number;
  #unanswered = 0;

  constructor(client: Client, location: string, timeoutMs: number) {
    this.#client = client;
    this.#socket = (client.connection.stream as Socket).unref();
    this.#location = location;
    this.#timeoutMs = timeoutMs;
    client.on('error', () => this.#abandon());
  }

  #abandon(): void {
    this.lost = true;
    this.#socket.destroy();
  }

  /** Sends at once, in one packet with whatever else is sent in this tick. An idle session keeps no process alive. */
  async send<Row>(command: Command, timeoutMs = this.#timeoutMs): Promise<Row[]> {
    if (this.#unanswered++ === 0) this.#socket.ref();
    if (this.#socket.writableCorked === 0) {
      this.#socket.cork();
      process.nextTick(() => this.#socket.uncork());
    }
    try {
      const query = { ...command, rowMode: 'array', query_timeout: timeoutMs } as QueryArrayConfig;
      return (await this.#client.query(query)).rows as Row[];
    } catch (cause) {
      const error = serverError(this.#location, cause);
      if (error instanceof ConnectionLost) this.#abandon();
      throw error;
    } finally {
      if (--this.#unanswered === 0) this.#socket.unref();
    }
  }

  close(): Promise<void> {
    return disconnect(this.#client);
  }
}

/** Connects on first use, and again after each loss. */
export class Reconnecting {
  readonly #address: Address;
  readonly #settings: Settings;
  readonly #waitMs: number;
  /** Shared by the connections of one store. */
  readonly #server: { answeredBefore: boolean };
  #session: Session | undefined;
  #connecting: Promise<Session> | undefined;

  constructor(address: Address, settings: Settings, waitMs: number, server: { answeredBefore: boolean }) {
    this.#address = address;
    this.#settings = settings;
    this.#waitMs = waitMs;
    this.#server = server;
  }

  async session(): Promise<Session> {
    if (this.#session && !this.#session.lost) return this.#session;
    this.#connecting ??= this.#connect().finally(() => {
      this.#connecting = undefined;
    });
    return this.#connecting;
  }

  async #connect(): Promise<Session> {
    const waitMs = this.#waitMs;
    const client = await connect(this.#address, this.#settings, { waitMs, ...this.#server });
    this.#server.answeredBefore = true;
    // A statement may wait that long for a lock. One that is silent for as long again has lost its server.
    const timeoutMs = Math.min(waitMs + Math.max(waitMs, 5000), UNHURRIED);
    this.#session = new Session(client, this.#address.location, timeoutMs);
    return this.#session;
  }

  async close(): Promise<void> {
    await this.#connecting?.catch(() => {});
    if (this.#session && !this.#session.lost) await this.#session.close();
  }
}
