import { type Hash, hashToBase64 } from './merkle.ts';
import type { Seal } from './seal.ts';

/** An inclusion proof in the form of c2sp.org/tlog-proof. */
export function tlogProof(index: number, proof: readonly Hash[], seal: Seal): string {
  return ['c2sp.org/tlog-proof@v1', `index ${index}`, ...proof.map(hashToBase64), '', seal.note].join('\n');
}
