import { createReadStream } from 'node:fs';
import { messageOf, VouchlogError } from './errors.ts';

const MAX_INPUT_BYTES = 64 * 1024 * 1024;

/** Reads a file that the user named. `what` says what it should be, such as "authorization". */
export async function readInput(path: string, what: string, maxBytes: number = MAX_INPUT_BYTES): Promise<Buffer> {
  try {
    // A pipe has no size to ask for, so at most one byte past the limit is read.
    const bytes = Buffer.concat(await createReadStream(path, { end: maxBytes }).toArray());
    if (bytes.length > maxBytes) throw new Error(`it is over the limit of ${maxBytes} bytes`);
    return bytes;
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
