import { open } from 'node:fs/promises';
import { type LedgerReader, openForReading } from '../ledger/ledger-reader.ts';
import { type LedgerOptions, locationOf } from '../ledger/open-store.ts';
import type { Bundle } from './bundle/bundle.ts';

/** Opens a ledger or a bundle for reading. It never creates or changes anything, and needs no private key. */
export async function openReader(options: LedgerOptions = {}): Promise<LedgerReader> {
  try {
    return await openForReading(options);
  } catch (error) {
    if (!(await failedOnBundle(error, options))) throw error;
    return (await import('./bundle/bundle.ts')).openBundle(locationOf(options), options);
  }
}

/** Only a file that SQLite has disowned is looked into: closing a ledger's file would drop this process's locks on it. */
export async function failedOnBundle(error: unknown, options: LedgerOptions): Promise<boolean> {
  if ((error as { cause?: { code?: string } }).cause?.code !== 'SQLITE_NOTADB') return false;
  const { BUNDLE_START } = await import('./bundle/bundle-format.ts');
  const file = await open(locationOf(options));
  try {
    return BUNDLE_START.test((await file.read(Buffer.alloc(64))).buffer.toString());
  } finally {
    await file.close();
  }
}

export function isBundle(reader: object): reader is Bundle {
  return 'summary' in reader;
}
