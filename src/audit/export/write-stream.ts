import { randomUUID } from 'node:crypto';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { messageOf, VouchlogError } from '../../errors.ts';

/** The same under every name and link that a file has. */
function identityOf(path: string): string | undefined {
  if (!existsSync(path)) return undefined;
  const { dev, ino } = statSync(path, { bigint: true });
  return `${dev}:${ino}`;
}

/** One slip of the shell's completion must not cost the ledger, or one of the command's other `inputs`. */
export function requireApart(
  { location }: { readonly location: string },
  path: string,
  inputs: readonly (string | undefined)[] = [],
): void {
  const target = identityOf(path);
  if (target && [location, `${location}-wal`, `${location}-shm`].some((file) => identityOf(file) === target))
    throw new VouchlogError('invalid-input', `${path} is the ledger that is being read. Write to another file.`);
  if (target && inputs.some((file) => file !== undefined && identityOf(file) === target))
    throw new VouchlogError('invalid-input', `${path} is a file that this command reads. Write to another file.`);
}

/** Writes a file of any size whole, or leaves the old one as it was. A pipe or a device is written as it is. */
export async function writeStream(path: string, chunks: AsyncIterable<string>): Promise<void> {
  try {
    const old = statSync(path, { throwIfNoEntry: false });
    if (old && !old.isFile()) return await writeFile(path, chunks);
    const target = old ? realpathSync.native(path) : path;
    const draft = `${target}.${randomUUID()}.partial`;
    try {
      await writeFile(draft, chunks, { flag: 'wx', flush: true, mode: old?.mode ?? 0o666 });
      await rename(draft, target);
    } finally {
      await rm(draft, { force: true });
    }
  } catch (cause) {
    if (!(cause instanceof Error && 'syscall' in cause)) throw cause;
    throw new VouchlogError('unwritable-file', `Cannot write ${path}: ${messageOf(cause)}`, { cause });
  }
}
