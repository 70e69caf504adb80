import { randomUUID } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { open, rename } from 'node:fs/promises';
import { resolve } from 'node:path';
import { messageOf, VouchlogError } from '../../errors.ts';
import { copyEvents } from '../../ledger/copy-events.ts';
import { LedgerReader } from '../../ledger/ledger-reader.ts';
import { openStore } from '../../ledger/open-store.ts';
import { type Verification, type VerifyOptions, verifyLedger } from './verify-ledger.ts';

export interface Backup extends Pick<Verification, 'size' | 'runs' | 'seal'> {
  readonly file: string;
}

/** Writes the ledger as one SQLite file, while writers go on. The file appears only once it has been verified. */
export async function backup(
  ledger: LedgerReader,
  options: { readonly file: string } & Pick<VerifyOptions, 'onProgress'>,
): Promise<Backup> {
  const file = resolve(options.file);
  // An older backup may be the only proof of a rollback, and the file may be the ledger itself.
  if (existsSync(file))
    throw new VouchlogError('unwritable-file', `${file} exists already. Give the backup a new name.`);
  const { seal } = await ledger.view();
  const draft = `${file}.${randomUUID()}.partial`;
  try {
    await writing(file, async () => {
      await (await open(draft, 'wx')).close();
      await (ledger.store.copyToFile?.(draft) ?? copyByRows(ledger, draft));
      const handle = await open(draft, 'r+');
      await handle.sync().finally(() => handle.close());
    });
    const copy = new LedgerReader(await openStore({ location: draft }, 'read'), ledger.keyring);
    const verified = verifyLedger(copy, { extends: seal.note, onProgress: options.onProgress });
    const { problems, size, runs, seal: note } = await verified.finally(() => copy.close());
    if (problems[0])
      throw new VouchlogError(
        'integrity-broken',
        `No backup was kept, because it does not verify. ${problems[0].message} Run "vouchlog verify".`,
      );
    await writing(file, () => rename(draft, file));
    return { file, size, runs, seal: note };
  } finally {
    if (existsSync(draft)) rmSync(draft);
  }
}

async function copyByRows(ledger: LedgerReader, location: string): Promise<void> {
  const target = new LedgerReader(await openStore({ location }, 'write'), ledger.keyring);
  await copyEvents(ledger, target).finally(() => target.close());
}

async function writing(file: string, write: () => Promise<void>): Promise<void> {
  try {
    await write();
  } catch (cause) {
    if (cause instanceof VouchlogError) throw cause;
    throw new VouchlogError('unwritable-file', `Cannot write ${file}: ${messageOf(cause)}`, { cause });
  }
}
