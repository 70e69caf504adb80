import { VouchlogError } from '../errors.ts';
import { hashToBase64, leafHash } from '../proof/merkle.ts';
import { checkInclusion } from '../proof/merkle-proofs.ts';
import { tlogProof } from '../proof/tlog-proof.ts';
import { Damage } from './damage.ts';
import { keptSeal } from './kept-seal.ts';
import type { LedgerReader } from './ledger-reader.ts';
import { selectLeaf } from './statements.ts';
import { divergence } from './stored-view.ts';

export interface EventProof {
  readonly seq: number;
  /** The exact text that the proof is of. */
  readonly leaf: string;
  /** A c2sp.org/tlog-proof, which holds the seal. */
  readonly proof: string;
}

export interface ExtensionProof {
  /** The seal that extends the earlier one. */
  readonly seal: string;
  /** An RFC 6962 consistency proof: one base64 hash a line. */
  readonly proof: string;
}

export async function proveEvent(ledger: LedgerReader, seq: number): Promise<EventProof> {
  const view = await ledger.view();
  const path = await view.inclusionProof(seq);
  const leaf = (await ledger.store.select(selectLeaf, seq))[0]?.[1];
  if (leaf === undefined) throw new VouchlogError('not-found', `Event ${seq} is not in ${ledger.location}.`);
  if (!checkInclusion(leafHash(leaf), seq, path, view.seal)) throw new Damage(`Event ${seq} does not match the seal.`);
  return { seq, leaf, proof: tlogProof(seq, path, view.seal) };
}

export async function proveExtension(ledger: LedgerReader, earlierSeal: string): Promise<ExtensionProof> {
  const earlier = keptSeal(earlierSeal);
  const { seal, tree } = await ledger.view();
  if (earlier.origin !== seal.origin)
    throw new VouchlogError('integrity-broken', `The given seal is that of ${earlier.origin}; this is ${seal.origin}.`);
  const path = await tree.consistencyProof(earlier);
  if (!path) throw new Damage(divergence(seal, earlier, 'the given seal'));
  return { seal: seal.note, proof: path.map((hash) => `${hashToBase64(hash)}\n`).join('') };
}
