import { type Hash, nodeHash, rootOf, type TreeHead } from './merkle.ts';

/** The leaves from `from` up to, but not including, `to`. A proof is the root of each span on its path. */
export type Span = readonly [from: number, to: number];

function middleOf(from: number, to: number): number {
  let width = 1;
  while (width * 2 < to - from) width *= 2;
  return from + width;
}

/** Walks from the root towards a leaf until `arrived`. The siblings come lowest first. */
function descend(index: number, size: number, arrived: (span: Span) => boolean): { span: Span; siblings: Span[] } {
  const siblings: Span[] = [];
  let span: Span = [0, size];
  while (!arrived(span)) {
    const [from, to]: Span = span;
    const middle = middleOf(from, to);
    siblings.unshift(index < middle ? [middle, to] : [from, middle]);
    span = index < middle ? [from, middle] : [middle, to];
  }
  return { span, siblings };
}

export function inclusionPath(index: number, size: number): Span[] {
  return descend(index, size, ([from, to]) => to - from === 1).siblings;
}

export function consistencyPath(oldSize: number, size: number): Span[] {
  const { span, siblings } = descend(oldSize - 1, size, ([, to]) => to === oldSize);
  return span[0] === 0 ? siblings : [span, ...siblings];
}

const isHash = (hash: Hash): boolean => hash.length === 64;

export function checkInclusion(leaf: Hash, index: number, proof: readonly Hash[], { size, root }: TreeHead): boolean {
  if (!Number.isSafeInteger(index) || index < 0 || index >= size) return false;
  const path = inclusionPath(index, size);
  if (path.length !== proof.length || !isHash(leaf) || !proof.every(isHash)) return false;
  const climb = (hash: Hash, sibling: Hash, step: number): Hash =>
    (path[step] as Span)[0] > index ? nodeHash(hash, sibling) : nodeHash(sibling, hash);
  return proof.reduce(climb, leaf) === root;
}

export function checkConsistency(older: TreeHead, proof: readonly Hash[], newer: TreeHead): boolean {
  if (older.size < 1 || older.size > newer.size) return false;
  if (older.size === newer.size) return proof.length === 0 && older.root === newer.root;
  const path = consistencyPath(older.size, newer.size);
  if (path.length !== proof.length || !isHash(older.root) || !proof.every(isHash)) return false;
  let oldRoot = older.root;
  let newRoot = older.root;
  for (const [step, [from, to]] of path.entries()) {
    const hash = proof[step] as Hash;
    if (to === older.size) [oldRoot, newRoot] = [hash, hash];
    else if (from >= older.size) newRoot = nodeHash(newRoot, hash);
    else [oldRoot, newRoot] = [nodeHash(hash, oldRoot), nodeHash(hash, newRoot)];
  }
  return oldRoot === older.root && newRoot === newer.root;
}

/** The root that the tree had just before a leaf was added, from that leaf's checked inclusion proof. */
export function rootBefore(index: number, size: number, proof: readonly Hash[]): Hash {
  const path = inclusionPath(index, size);
  return rootOf(proof.filter((_, step) => (path[step] as Span)[0] < index).reverse());
}
