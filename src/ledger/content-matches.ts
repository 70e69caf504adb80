import { sha256 } from '../proof/sha256.ts';

/** On a damaged page, a column may hold a value of any type. */
export function contentMatches(stored: unknown, hash: string): boolean {
  return stored instanceof Uint8Array && sha256(stored) === hash;
}
