import { dirname, resolve } from 'node:path';
import which from 'which';

/** A program on PATH. Windows looks in the working folder first, where the code under review may have put its own. */
export async function findProgram(name: string): Promise<string | undefined> {
  const found = await which(name, { all: true, nothrow: true });
  return found?.find((path) => dirname(resolve(path)) !== process.cwd());
}
