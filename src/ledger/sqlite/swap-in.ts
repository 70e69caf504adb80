import { existsSync, linkSync, renameSync, rmSync } from 'node:fs';
import { format, parse } from 'node:path';
import { messageOf, VouchlogError } from '../../errors.ts';
import { openDatabase } from './database.ts';
import { isBusy } from './store-error.ts';

/** A writer that still had the old file open would share the name of its WAL with the new one, and wreck both. */
function requireUnused(path: string): void {
  const db = openDatabase(path, { fileMustExist: true, timeout: 1000 });
  try {
    db.exec('pragma locking_mode = exclusive; begin exclusive; rollback');
  } catch (cause) {
    // Any other failure is the damage for which the ledger is being set aside.
    if (isBusy(cause))
      throw new VouchlogError('ledger-unavailable', `Another process has ${path} open. Stop it, then try again.`, {
        cause,
      });
  } finally {
    db.close();
  }
}

/** Puts the file `draft` at `path`, which is never without a ledger. Returns the old file's new path. */
export function swapIn(draft: string, path: string, label: string): string {
  requireUnused(path);
  const { dir, name, ext } = parse(path);
  const aside = format({ dir, name: `${name}.set-aside-${label}`, ext });
  try {
    linkSync(path, aside);
    for (const log of ['-wal', '-journal']) if (existsSync(path + log)) renameSync(path + log, aside + log);
    rmSync(`${path}-shm`, { force: true });
    renameSync(draft, path);
  } catch (cause) {
    throw new VouchlogError('ledger-unavailable', `Cannot set ${path} aside: ${messageOf(cause)}`, { cause });
  }
  return aside;
}
