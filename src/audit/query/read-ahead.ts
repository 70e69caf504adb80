import { deserialize, serialize } from 'node:v8';
import type { Database } from 'better-sqlite3';
import { openDatabase } from '../../ledger/sqlite/database.ts';

const PATIENCE_MS = 1000;
/** An endless result must not fill the disk. */
const MAX_WAITING_BYTES = 2 ** 30;

/** A queue in a nameless temporary file. */
class Spool<Item> {
  bytes = 0;
  #db: Database | undefined;

  put(item: Item): void {
    const bytes = serialize(item);
    this.#db ??= openDatabase('').exec('create table queue (bytes blob)');
    this.#db.prepare('insert into queue values (?)').run(bytes);
    this.bytes += bytes.length;
  }

  take(): Item {
    const oldest = 'delete from queue where rowid = (select min(rowid) from queue) returning bytes';
    const bytes = this.#db?.prepare(oldest).pluck().get() as Buffer;
    this.bytes -= bytes.length;
    return deserialize(bytes);
  }

  close(): void {
    this.#db?.close();
  }
}

/**
 * The same items, but a slow consumer, such as a pager, does not keep the source open. That matters because an open
 * statement keeps a first writer out of a SQLite file, and an erasure from emptying its log.
 */
export async function* readAhead<Item>(source: Generator<Item>): AsyncGenerator<Item> {
  const spool = new Spool<Item>();
  let failure: { error: unknown } | undefined;
  let timer = setTimeout(function pump(): void {
    try {
      const full = spool.bytes > MAX_WAITING_BYTES;
      if (!full) {
        const next = source.next();
        if (next.done) return;
        spool.put(next.value);
      }
      timer = setTimeout(pump, full ? PATIENCE_MS : 0).unref();
    } catch (error) {
      failure = { error };
    }
  }, PATIENCE_MS).unref();
  try {
    for (;;) {
      while (spool.bytes > 0) yield spool.take();
      if (failure) throw failure.error;
      const next = source.next();
      if (next.done) return;
      yield next.value;
    }
  } finally {
    clearTimeout(timer);
    source.return(undefined);
    spool.close();
  }
}
