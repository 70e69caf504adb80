import { cover, Frontier, type Hash, leafHash, rootOf, type Subtree, type TreeHead } from '../proof/merkle.ts';
import { checkConsistency, checkInclusion, consistencyPath, inclusionPath, type Span } from '../proof/merkle-proofs.ts';
import { Damage } from './damage.ts';
import { type NodeRow, selectLeaf, selectNode } from './statements.ts';
import type { Queries } from './store.ts';

/** Subtrees of 16 leaves and more are stored. Smaller ones cost less to hash again than to keep. */
export const LOWEST_STORED_LEVEL = 4;

const MAX_CACHED = 4096;

/** Ids rise in the order in which nodes are completed, so the table only grows at its end. */
export function nodeId(end: number, level: number): number {
  return end * 64 + level;
}

export function nodeRow(end: number, level: number, hash: Hash): NodeRow {
  return [nodeId(end, level), Buffer.from(hash, 'hex')];
}

const idOf = ({ start, level }: Subtree): number => nodeId(start + 2 ** level, level);

/** The tree in a store, as far as one head covers it. No stored hash is believed: each answer is checked against the root. */
export class StoredTree {
  readonly #queries: Queries;
  readonly #head: TreeHead;
  readonly #lowestStored: number;
  #cache = new Map<number, Hash>();

  constructor(queries: Queries, head: TreeHead, lowestStored: number = LOWEST_STORED_LEVEL) {
    this.#lowestStored = lowestStored;
    this.#queries = queries;
    this.#head = head;
  }

  /** Fetches what is needed in one round trip, and returns a way to look the hashes up. */
  async #load(subtrees: readonly Subtree[]): Promise<(subtree: Subtree) => Hash> {
    if (this.#cache.size > MAX_CACHED) this.#cache = new Map();
    const known = this.#cache;
    const nodes: number[] = [];
    const leaves: number[] = [];
    for (const subtree of subtrees) {
      const { start, level } = subtree;
      if (known.has(idOf(subtree))) continue;
      if (level >= this.#lowestStored) nodes.push(idOf(subtree));
      else for (let seq = start; seq < start + 2 ** level; seq++) if (!known.has(nodeId(seq + 1, 0))) leaves.push(seq);
    }
    const [nodeRows, leafRows] = await Promise.all([
      this.#queries.selectEach(selectNode, nodes),
      this.#queries.selectEach(selectLeaf, leaves),
    ]);
    for (const [id, hash] of nodeRows)
      if (hash instanceof Buffer && hash.length === 32) known.set(id, hash.toString('hex'));
    for (const [seq, body] of leafRows) known.set(nodeId(seq + 1, 0), leafHash(body));

    const hashOf = (subtree: Subtree): Hash => {
      const { start, level } = subtree;
      let hash = known.get(idOf(subtree));
      if (hash !== undefined) return hash;
      if (level === 0) throw new Damage(`Event ${start} is missing.`);
      if (level >= this.#lowestStored)
        throw new Damage(`The tree node over events ${start} to ${start + 2 ** level - 1} is missing.`);
      hash = rootOf([start, start + 2 ** (level - 1)].map((half) => hashOf({ start: half, level: level - 1 })));
      known.set(idOf(subtree), hash);
      return hash;
    };
    return hashOf;
  }

  /** Proves leaves, given in rising order, in one walk: they and the subtrees between them must give the root. */
  async prove(leaves: readonly (readonly [seq: number, hash: Hash])[], what: string): Promise<Frontier> {
    const { size, root } = this.#head;
    const parts: (Subtree | Hash)[] = [];
    let next = 0;
    for (const [seq, hash] of leaves) {
      if (seq < next) throw new Damage(`${what} are out of order.`);
      if (seq > next) parts.push(...cover(next, seq));
      parts.push(hash);
      next = seq + 1;
    }
    parts.push(...cover(next, size));
    const hashOf = await this.#load(parts.filter((part) => typeof part !== 'string'));
    const frontier = new Frontier();
    for (const part of parts) {
      if (typeof part === 'string') frontier.append(part);
      else frontier.append(hashOf(part), part.level);
    }
    if (frontier.size !== size || frontier.root !== root)
      throw new Damage(`${what}, or their neighbours, do not match the seal.`);
    return frontier;
  }

  /** Not checked: the caller must show that they lead to the root. */
  async rootsOf(spans: readonly Span[]): Promise<Hash[]> {
    const covers = spans.map(([from, to]) => cover(from, to));
    const hashOf = await this.#load(covers.flat());
    return covers.map((subtrees) => rootOf(subtrees.map(hashOf)));
  }

  async inclusionProof(seq: number): Promise<Hash[]> {
    const [leaf, ...proof] = await this.rootsOf([[seq, seq + 1], ...inclusionPath(seq, this.#head.size)]);
    if (!checkInclusion(leaf as Hash, seq, proof, this.#head))
      throw new Damage(`Event ${seq}, or its neighbours, do not match the seal.`);
    return proof;
  }

  /** The proof that this tree grew from `older`; undefined if it did not. */
  async consistencyProof(older: TreeHead): Promise<Hash[] | undefined> {
    if (older.size > this.#head.size) return undefined;
    const proof = await this.rootsOf(consistencyPath(older.size, this.#head.size));
    return checkConsistency(older, proof, this.#head) ? proof : undefined;
  }

  /** The right edge, once both its stored nodes and its last leaves are shown to give the root. */
  async rightEdge(): Promise<Frontier> {
    await this.inclusionProof(this.#head.size - 1);
    return this.prove([], 'The newest events');
  }
}
