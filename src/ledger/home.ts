import { randomUUID } from 'node:crypto';
import { linkSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { messageOf, VouchlogError } from '../errors.ts';

export function homeOf(given: string | undefined): string {
  return resolve(given || process.env.VOUCHLOG_HOME || envPaths('vouchlog', { suffix: '' }).config);
}

/** The files in a folder of the home whose names match. A home that does not exist, or is another user's, has none. */
export function filesIn(folder: string, name: RegExp): string[] {
  try {
    return readdirSync(folder).filter((file) => name.test(file));
  } catch (cause) {
    if (['ENOENT', 'ENOTDIR', 'EACCES'].includes((cause as NodeJS.ErrnoException).code ?? '')) return [];
    throw new VouchlogError('unreadable-file', `Cannot read ${folder}: ${messageOf(cause)}`, { cause });
  }
}

/** Makes a private file appear whole, or not at all. False if another process made it first. */
export function createFile(path: string, text: string): boolean {
  const draft = join(dirname(path), `.${randomUUID()}.tmp`);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(draft, text, { mode: 0o600, flush: true });
    linkSync(draft, path);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}
