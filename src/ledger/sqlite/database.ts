import { createRequire } from 'node:module';
import type Sqlite from 'better-sqlite3';
import { storeError } from './store-error.ts';

// Importing a CommonJS package makes Node parse it for its exports, which slows the start of every command.
const Database: typeof Sqlite = createRequire(import.meta.url)('better-sqlite3');

export function openDatabase(path: string, options?: Sqlite.Options): Sqlite.Database {
  try {
    return new Database(path, options);
  } catch (error) {
    throw storeError(error, path);
  }
}
