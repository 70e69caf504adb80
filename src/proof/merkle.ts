import { sha256 } from './sha256.ts';

// The Merkle tree of RFC 6962. Sizes may pass 2^31, so positions use arithmetic and never bit operators.

/** SHA-256 as lowercase hex. */
export type Hash = string;

export interface TreeHead {
  readonly size: number;
  readonly root: Hash;
}

/** The 2^level leaves from `start`, which is a multiple of that number. */
export interface Subtree {
  readonly start: number;
  readonly level: number;
}

export type NodeListener = (end: number, level: number, hash: Hash) => void;

export function leafHash(leaf: string): Hash {
  return sha256(`\0${leaf}`);
}

const pair = Buffer.alloc(65, 1);

export function nodeHash(left: Hash, right: Hash): Hash {
  if (left.length !== 64 || right.length !== 64) throw new RangeError('A tree hash has 32 bytes.');
  pair.write(left + right, 1, 'hex');
  return sha256(pair);
}

/** The fewest subtrees that hold exactly the leaves from `from` up to, but not including, `to`. */
export function cover(from: number, to: number): Subtree[] {
  const subtrees: Subtree[] = [];
  for (let start = from; start < to; ) {
    let level = 0;
    let width = 1;
    for (; start % (width * 2) === 0 && start + width * 2 <= to; width *= 2) level++;
    subtrees.push({ start, level });
    start += width;
  }
  return subtrees;
}

/** The root over neighbouring subtrees of falling size. */
export function rootOf(hashes: readonly Hash[]): Hash {
  return hashes.length === 0 ? sha256('') : hashes.reduceRight((right, left) => nodeHash(left, right));
}

/** The right edge of a tree: all that is needed to extend it. */
export class Frontier implements TreeHead {
  size = 0;
  readonly hashes: Hash[] = [];

  /** Adds a leaf hash, or the hash of a whole subtree that starts at `size`. `completed` hears of each new parent. */
  append(hash: Hash, level = 0, completed?: NodeListener): void {
    const width = level === 0 ? 1 : 2 ** level;
    let index = this.size / width;
    this.size += width;
    for (; index % 2 === 1; index = (index - 1) / 2) {
      hash = nodeHash(this.hashes.pop() as Hash, hash);
      completed?.(this.size, ++level, hash);
    }
    this.hashes.push(hash);
  }

  get root(): Hash {
    return rootOf(this.hashes);
  }
}

export function hashToBase64(hash: Hash): string {
  return Buffer.from(hash, 'hex').toString('base64');
}

/** Undefined unless the text is the one base64 spelling of 32 bytes. */
export function hashFromBase64(text: string): Hash | undefined {
  const hash = Buffer.from(text, 'base64').toString('hex');
  return hash.length === 64 && hashToBase64(hash) === text ? hash : undefined;
}
