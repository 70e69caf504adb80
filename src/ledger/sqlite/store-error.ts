import { VouchlogError } from '../../errors.ts';
import { Damage } from '../damage.ts';
import { NotALedger } from '../store.ts';

const codeOf = (error: unknown): string => String((error as { code?: unknown } | undefined)?.code);

export function isBusy(error: unknown): boolean {
  return /^SQLITE_(?:BUSY|PROTOCOL)/.test(codeOf(error));
}

const ADVICE: readonly [RegExp, string][] = [
  [/BUSY|PROTOCOL/, 'Another program holds its lock; try again when that has ended.'],
  [/FULL|IOERR/, 'Check the disk and its free space.'],
  [
    /READONLY|CANTOPEN|PERM/,
    'Check the permissions of the file and its folder. To read from read-only media, put a "vouchlog backup" there.',
  ],
];

/** Says what a SQLite failure means for the ledger. Any other error is returned as it is. */
export function storeError(error: unknown, path: string): unknown {
  const code = codeOf(error);
  if (!code.startsWith('SQLITE_')) return error;
  if (code === 'SQLITE_NOTADB') return new NotALedger(path, error);
  const { message } = error as Error;
  if (/TOOBIG|CONSTRAINT_(?:NOTNULL|DATATYPE)/.test(code))
    return new VouchlogError('invalid-input', `The ledger cannot hold this value: ${message}.`, { cause: error });
  if (/CORRUPT|CONSTRAINT|ERROR/.test(code)) return new Damage(`The tables of ${path} are damaged: ${message}.`, error);
  const advice = ADVICE.find(([codes]) => codes.test(code))?.[1] ?? '';
  return new VouchlogError('ledger-unavailable', `Cannot use the ledger ${path}: ${message}. ${advice}`, {
    cause: error,
  });
}
