import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, VouchlogError } from '../errors.ts';
import { parseSeal, type Seal } from '../proof/seal.ts';
import { sha256 } from '../proof/sha256.ts';
import { createFile, filesIn } from './home.ts';

const NAME = /^[0-9a-f]{16}-\d+\.seal$/;

/**
 * The newest seal that this user wrote to each ledger at one location. A file is named for its size and only smaller
 * ones are removed, so the memory advances without a lock, however many processes write.
 */
export class RememberedSeals {
  readonly #folder: string;

  constructor(home: string, location: string) {
    this.#folder = join(home, 'seals', sha256(location).slice(0, 32));
  }

  /** By origin. Call this before reading the ledger's own seal, which may otherwise be the older of the two. */
  recall(): Map<string, Seal> {
    const newest = new Map<string, Seal>();
    for (const name of filesIn(this.#folder, NAME)) {
      let seal: Seal | undefined;
      try {
        seal = parseSeal(readFileSync(join(this.#folder, name), 'utf8'));
      } catch (cause) {
        if (!filesIn(this.#folder, NAME).includes(name)) return this.recall();
        throw new VouchlogError('unreadable-file', `Cannot read a remembered seal: ${messageOf(cause)}`, { cause });
      }
      if (seal && seal.size > (newest.get(seal.origin)?.size ?? 0)) newest.set(seal.origin, seal);
    }
    return newest;
  }

  remember({ origin, size, note }: Seal): void {
    const prefix = `${sha256(origin).slice(0, 16)}-`;
    createFile(join(this.#folder, `${prefix}${size}.seal`), note);
    for (const name of filesIn(this.#folder, NAME)) {
      if (name.startsWith(prefix) && Number.parseInt(name.slice(prefix.length), 10) < size)
        rmSync(join(this.#folder, name), { force: true });
    }
  }
}
