import { VouchlogError } from '../errors.ts';
import { canonicalJson } from '../proof/canonical-json.ts';
import { type Frontier, leafHash, type NodeListener } from '../proof/merkle.ts';
import type { SigningKey } from '../proof/note-key.ts';
import { type Seal, signSeal } from '../proof/seal.ts';
import type { RunRow } from '../run/run-row.ts';
import type { Circumstances } from '../run/run-state.ts';
import type { Control } from './control.ts';
import { checksumOf, decodeLeaf, encodeLeaf, isTooLarge, MAX_LEAF_BYTES } from './leaf.ts';
import { newId } from './new-id.ts';
import type { NewEvent } from './recorder.ts';
import {
  eraseContents,
  insertContents,
  insertLedgerRows,
  insertNodes,
  type LedgerRow,
  type NodeRow,
  type ProjectionRow,
  projectionRow,
  scopedKey,
  selectKeyed,
  selectStreamHead,
  updateSeal,
  upsertRunRows,
} from './statements.ts';
import type { Transaction } from './store.ts';
import { LOWEST_STORED_LEVEL, nodeRow } from './stored-tree.ts';
import { CONTROL_STREAM } from './streams.ts';

/** The checked state that a writer extends. A group changes it in place, so it is dropped if the commit fails. */
export interface Head {
  readonly frontier: Frontier;
  readonly control: Control;
  signer: SigningKey;
  /** Of the streams in the last group. Their writers are the likeliest to come back. */
  versions?: ReadonlyMap<string, number>;
}

export function circumstancesAt({ control }: Head): Circumstances {
  return { time: new Date().toISOString(), isRevoked: (id) => control.revocations.has(id) };
}

/** An event whose data is in canonical form. */
export interface Draft {
  readonly type: string;
  readonly data: string;
}

export function draftOf({ type, data }: NewEvent): Draft {
  const text = canonicalJson(data);
  // Measuring makes V8 join the text's many pieces, which are dear to keep until the commit.
  Buffer.byteLength(text);
  return { type, data: text };
}

/** One caller's part of a group. `apply` must throw, if at all, before it has added anything. */
export interface Request<Result> {
  /** The streams whose versions it needs. */
  readonly streams: readonly string[];
  readonly scopedKey?: string | null;
  apply(group: Group): Result;
}

type KeyedLeaf = readonly [seq: number, body: string];

type Found = [versions: Map<string, number>, keyed: KeyedLeaf[]];

/** Reads all that the requests need and is not `known`, in one round trip. */
export async function lookUp(
  transaction: Transaction,
  requests: readonly Request<unknown>[],
  known: Head['versions'],
): Promise<Found> {
  const versions = new Map<string, number>();
  const streams = new Set<string>();
  const keys = new Set<string>();
  for (const request of requests) {
    for (const stream of request.streams) {
      const version = known?.get(stream);
      if (version === undefined) streams.add(stream);
      else versions.set(stream, version);
    }
    if (request.scopedKey) keys.add(request.scopedKey);
  }
  const [heads, keyed] = await Promise.all([
    transaction.selectEach(selectStreamHead, [...streams]),
    transaction.selectEach(selectKeyed, [...keys]),
  ]);
  for (const [stream, version] of heads) versions.set(stream, version);
  return [versions, keyed];
}

/** The requests that share one transaction, one seal and one flush to disk. */
export class Group {
  /** Every event of the group carries this time. */
  readonly now: Circumstances;
  readonly head: Head;
  readonly events: LedgerRow[] = [];
  readonly #nodes: NodeRow[] = [];
  readonly #versions: Map<string, number>;
  readonly #keyed = new Map<string, KeyedLeaf[]>();
  readonly #runRows = new Map<string, ProjectionRow>();
  readonly #erased: string[] = [];
  #contents: [run: string, sha256: string, bytes: Uint8Array][] = [];

  constructor(head: Head, [versions, keyed]: Found = [new Map(), []]) {
    this.head = head;
    this.now = circumstancesAt(head);
    this.#versions = versions.set(CONTROL_STREAM, head.control.version);
    head.versions = versions;
    for (const [seq, body] of keyed.sort(([a], [b]) => a - b)) {
      const { stream, idempotencyKey } = decodeLeaf(seq, body);
      this.#noteKeyed(scopedKey(stream, idempotencyKey), [seq, body]);
    }
  }

  #noteKeyed(key: string | null, leaf: KeyedLeaf): void {
    if (key !== null && !this.#keyed.get(key)?.push(leaf)) this.#keyed.set(key, [leaf]);
  }

  keyed(key: string): readonly KeyedLeaf[] | undefined {
    return this.#keyed.get(key);
  }

  versionOf(stream: string): number {
    return this.#versions.get(stream) ?? 0;
  }

  expect(stream: string, expectedVersion: number): void {
    const version = this.versionOf(stream);
    if (version === expectedVersion) return;
    throw new VouchlogError(
      'version-conflict',
      `The stream ${stream} is at version ${version}, not the expected ${expectedVersion}. Read it again, then decide again.`,
    );
  }

  readonly #completed: NodeListener = (end, level, hash) => {
    if (level >= LOWEST_STORED_LEVEL) this.#nodes.push(nodeRow(end, level, hash));
  };

  /** Adds all of the events, or throws and adds none. */
  add(stream: string, drafts: readonly Draft[], idempotencyKey?: string): void {
    const { frontier, control } = this.head;
    const { time } = this.now;
    const key = scopedKey(stream, idempotencyKey);
    const before = this.versionOf(stream);
    const bodies = drafts.map(({ type, data }, index) => {
      const version = before + index + 1;
      const body = encodeLeaf(data, { id: newId(), idempotencyKey, stream, time, type, version });
      if (isTooLarge(body))
        throw new VouchlogError(
          'invalid-input',
          `Event ${index + 1} (${type}) would take ${Buffer.byteLength(body)} bytes, and the limit is ${MAX_LEAF_BYTES}. Keep large data elsewhere and record its hash.`,
        );
      return body;
    });
    drafts.forEach(({ type }, index) => {
      const seq = frontier.size;
      const body = bodies[index] as string;
      const leaf = leafHash(body);
      if (stream === CONTROL_STREAM) control.apply(decodeLeaf(seq, body), frontier.root);
      frontier.append(leaf, 0, this.#completed);
      this.events.push([seq, stream, before + index + 1, type, body, key, checksumOf(seq, leaf)]);
      if (key !== null) this.#noteKeyed(key, [seq, body]);
    });
    this.#versions.set(stream, before + drafts.length);
  }

  project(seq: number, row: RunRow): void {
    this.#runRows.set(row.run, projectionRow(this.#runRows.get(row.run)?.[0] ?? seq, row));
  }

  retain(run: string, content: ReadonlyMap<string, Uint8Array>): void {
    for (const [sha256, bytes] of content) this.#contents.push([run, sha256, bytes]);
  }

  erase(run: string): void {
    this.#erased.push(run);
    this.#contents = this.#contents.filter(([owner]) => owner !== run);
  }

  /** Writes what was added, under a new seal. */
  async write(transaction: Transaction): Promise<Seal> {
    const { frontier, control, signer } = this.head;
    const seal = signSeal(control.origin, frontier, control.lastSeq, signer);
    await transaction.insert(insertLedgerRows, this.events);
    if (this.#nodes.length > 0) await transaction.insert(insertNodes, this.#nodes);
    if (this.#runRows.size > 0) await transaction.insert(upsertRunRows, [...this.#runRows.values()]);
    for (const run of this.#erased) await transaction.execute(eraseContents, run);
    if (this.#contents.length > 0) await transaction.insert(insertContents, this.#contents);
    await transaction.execute(updateSeal, seal.note);
    return seal;
  }
}
