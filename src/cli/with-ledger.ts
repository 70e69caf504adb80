import { caveats, selectionOf } from '../audit/bundle/selection.ts';
import type { Ledger, RecordingOptions } from '../ledger/ledger.ts';
import type { LedgerReader } from '../ledger/ledger-reader.ts';
import type { LedgerOptions } from '../ledger/open-store.ts';
import type { LedgerFlags } from './options.ts';
import { note } from './output.ts';

export function ledgerOptions({ ledger, key }: LedgerFlags): LedgerOptions {
  return { location: ledger, key };
}

async function using<Opened extends LedgerReader, T>(ledger: Opened, use: (ledger: Opened) => Promise<T>): Promise<T> {
  try {
    return await use(ledger);
  } finally {
    await ledger.close();
  }
}

export async function withRecording<T>(
  flags: LedgerFlags,
  use: (ledger: Ledger) => Promise<T>,
  { create }: Pick<RecordingOptions, 'create'> = {},
): Promise<T> {
  const { openForRecording } = await import('../ledger/ledger.ts');
  return using(await openForRecording({ ...ledgerOptions(flags), create }), use);
}

/** `--ledger` may also name a bundle. In a selection, "all" and "latest" mean only those chosen, so it says so. */
export async function withReading<T>(flags: LedgerFlags, use: (ledger: LedgerReader) => Promise<T>): Promise<T> {
  const { openReader } = await import('../audit/open-reader.ts');
  const reader = await openReader(ledgerOptions(flags));
  const selection = selectionOf(reader);
  if (selection !== 'whole') note(caveats[selection]);
  return using(reader, use);
}
