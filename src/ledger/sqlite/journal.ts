import { existsSync, statfsSync } from 'node:fs';
import type { Database } from 'better-sqlite3';
import { openDatabase } from './database.ts';

// A ledger is in WAL mode while it has writers, and a plain file at rest, because WAL mode needs a writable folder
// even to read. Both switches pass through MEMORY: they change only the header, and a process killed in the middle
// must leave no hot journal, which a read-only connection could not roll back.

// A switch commits after its row is given, so reading only that row would hide a full disk.
const modeOf = (db: Database, set = ''): unknown =>
  (db.pragma(`journal_mode${set}`) as { journal_mode: string }[])[0]?.journal_mode;

/** False if another process switched back at the same moment. Throws SQLITE_BUSY while the file is being read. */
export function enterWal(db: Database): boolean {
  const inWal = (): boolean => {
    db.pragma('schema_version');
    return modeOf(db) === 'wal';
  };
  if (!inWal()) {
    modeOf(db, ' = memory');
    modeOf(db, ' = wal');
  }
  db.pragma('synchronous = full');
  db.pragma('fullfsync = on');
  db.pragma('secure_delete = on');
  // A commit that has split a page walks the whole cache, so the default of 16 MB costs more than it saves.
  db.pragma('cache_size = -4000');
  return inWal();
}

/**
 * Large groups write the same index pages again and again, and a checkpoint copies each only once. Small ones keep
 * the default of 1,000 pages, because a log that is still growing is slower to flush. So does a disk with little
 * room, which the log must not fill before it has been copied.
 */
export function lengthenWal(db: Database): void {
  const { bavail, bsize } = statfsSync(db.name);
  if (bavail * bsize > 2 ** 30) db.pragma('wal_autocheckpoint = 8000');
}

function closeAsPlainFile(db: Database): boolean {
  try {
    // If a reader keeps the WAL alive, the file should still hold every event by itself.
    db.pragma('wal_checkpoint(passive)');
    return modeOf(db, ' = memory') === 'memory';
  } catch {
    // Others still have it open, or the disk is full. The ledger is just as sound in WAL mode.
    return false;
  } finally {
    db.close();
  }
}

/** For a file that has lost its name. Leaving WAL mode would delete the log of whichever ledger has that name now. */
export function abandon(db: Database): void {
  try {
    db.pragma('wal_checkpoint(truncate)');
  } finally {
    db.close();
  }
}

export function leaveWal(db: Database): void {
  // Writers that close together each see the other. The one that was really last finds the WAL gone.
  if (!closeAsPlainFile(db) && !existsSync(`${db.name}-wal`) && existsSync(db.name))
    closeAsPlainFile(openDatabase(db.name, { fileMustExist: true, timeout: 0 }));
}
