import { stat } from 'node:fs/promises';
import { isBundle, openReader } from '../audit/open-reader.ts';
import { hasCode, messageOf } from '../errors.ts';
import type { LedgerReader } from '../ledger/ledger-reader.ts';
import { closeOnFailure, type LedgerOptions } from '../ledger/open-store.ts';
import { readSeal } from '../ledger/stored-view.ts';

export interface ShownLedger {
  /** Never with a password. */
  readonly location: string;
  read<Value>(use: (ledger: LedgerReader) => Promise<Value>): Promise<Value>;
  /** Changes when a file is written to or replaced, or when a server's seal moves. */
  fingerprint(): Promise<string>;
  close(): Promise<void>;
}

/**
 * A ledger is opened anew for each request. A kept connection would go on reading a file that has been replaced, and
 * would keep writers from leaving one clean file. A bundle is unpacked once.
 */
export async function openShownLedger(options: LedgerOptions): Promise<ShownLedger> {
  const first = await openReader(options);
  const { location, store } = first;
  await closeOnFailure(store, () =>
    // Damage is for the page to show. Any other fault, an untrusted key too, ends the command.
    first.view().catch((error) => (hasCode(error, 'integrity-broken') ? undefined : Promise.reject(error))),
  );
  if (!isBundle(first)) await first.close();

  const read: ShownLedger['read'] = async (use) => {
    if (isBundle(first)) return use(first);
    const ledger = await openReader(options);
    return use(ledger).finally(() => ledger.close());
  };
  const fingerprint =
    store.flavour.name === 'sqlite'
      ? (): Promise<string> => fileFingerprint(location)
      : (): Promise<string> => read(async (ledger) => (await readSeal(ledger.store)).seal.note).catch(messageOf);
  return { location, read, fingerprint, close: () => first.close() };
}

async function fileFingerprint(path: string): Promise<string> {
  const [file, log] = await Promise.all([path, `${path}-wal`].map((name) => stat(name).catch(() => undefined)));
  // A mere reader may create an empty log and change its owner, so only the log's writes count.
  return [file?.ino, file?.size, file?.mtimeMs, file?.ctimeMs, log?.size ? [log.size, log.mtimeMs] : []].join();
}
