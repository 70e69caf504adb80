import { readFile, stat } from 'node:fs/promises';
import { messageOf, VouchlogError } from './errors.ts';

const MAX_INPUT_BYTES = 64 * 1024 * 1024;

/** Reads a file that the user named. `what` says what it should be, such as "authorization". */
export async function readInput(path: string, what: string, maxBytes: number = MAX_INPUT_BYTES): Promise<Buffer> {
  try {
    const { size } = await stat(path);
    if (size > maxBytes) throw new Error(`it has ${size} bytes, and the limit is ${maxBytes}`);
    return await readFile(path);
  } catch (cause) {
    throw new VouchlogError('unreadable-file', `Cannot read the ${what} ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** Writes a whole file or leaves the old one as it was. */
export async function writeOutput(path: string, data: string | Buffer): Promise<void> {
  const { default: writeAtomically } = await import('write-file-atomic');
  try {
    await writeAtomically(path, data);
  } catch (cause) {
    throw new VouchlogError('unwritable-file', `Cannot write ${path}: ${messageOf(cause)}`, { cause });
  }
}
