import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import type * as z from 'zod';
import { messageOf, VouchlogError } from '../../errors.ts';
import { FORMAT } from '../../ledger/control.ts';
import { Damage } from '../../ledger/damage.ts';
import { filingOf } from '../../ledger/leaf.ts';
import { storeError } from '../../ledger/sqlite/store-error.ts';
import {
  type EventRow,
  insertContents,
  insertEvents,
  insertNodes,
  insertSeal,
  type NodeRow,
  scopedKey,
} from '../../ledger/statements.ts';
import { LOWEST_STORED_LEVEL, nodeRow } from '../../ledger/stored-tree.ts';
import { Frontier, type Hash, leafHash } from '../../proof/merkle.ts';
import { parseSeal, type Seal } from '../../proof/seal.ts';
import { sha256 } from '../../proof/sha256.ts';
import { BUNDLE_START, type BundleEnd, bundleHeader, bundlePart, EVENT_START } from './bundle-format.ts';
import type { BundleStore } from './bundle-store.ts';

/** A bundle whose lines give the root that its seal names. Nothing is known yet of who signed that seal. */
export interface Unpacked {
  readonly seal: Seal;
  readonly end: BundleEnd;
  /** The seq after the last withheld event; 0 if none is withheld. */
  readonly withheldTo: number;
  readonly lowestStored: number;
  readonly events: number;
  readonly contents: number;
}

/** Room for the largest retained file, in base64. */
const MAX_LINE = 256 * 2 ** 20;
/** Only an event has more than a few values, and parsing a long line of them would take gigabytes. */
const MAX_PARTS = 1000;

export async function unpackBundle(store: BundleStore): Promise<Unpacked> {
  let unpacker: Unpacker | undefined;
  for await (const lines of linesOf(store.location)) {
    unpacker ??= new Unpacker(store, lines.shift() as string);
    await unpacker.add(lines).catch((error) => Promise.reject(storeError(error, store.location)));
  }
  if (!unpacker) throw new Damage('The bundle is empty.');
  return unpacker.finish();
}

/** In batches that are never empty. Blank lines and carriage returns are dropped: mail and git add them. */
async function* linesOf(path: string): AsyncGenerator<string[]> {
  const tidy = (lines: string[]): string[] => lines.map((line) => line.trim()).filter(Boolean);
  let rest = '';
  try {
    for await (const chunk of createReadStream(path, { encoding: 'utf8', highWaterMark: 2 ** 18 })) {
      const pieces: string[] = chunk.split('\n');
      pieces[0] = rest + pieces[0];
      rest = pieces.pop() as string;
      if (rest.length > MAX_LINE) throw new Error(`a line is longer than the limit of ${MAX_LINE} characters`);
      const lines = tidy(pieces);
      if (lines.length > 0) yield lines;
    }
  } catch (cause) {
    throw new VouchlogError('unreadable-file', `Cannot read the bundle ${path}: ${messageOf(cause)}`, { cause });
  }
  if (rest.trim()) yield [rest.trim()];
}

class Unpacker {
  readonly #store: BundleStore;
  readonly #seal: Seal;
  readonly #whole: boolean;
  readonly #lowestStored: number;
  readonly #hash = createHash('sha256');
  readonly #frontier = new Frontier();
  readonly #nodes: NodeRow[] = [];
  readonly #counts = { withheldTo: 0, events: 0, contents: 0 };
  #number = 1;
  #end: BundleEnd | undefined;

  constructor(store: BundleStore, first: string) {
    const version = BUNDLE_START.exec(first)?.[1];
    if (version && Number(version) > 1)
      throw new VouchlogError('ledger-unavailable', `This bundle has format ${version}. Install a newer vouchlog.`);
    const header = this.#parse(bundleHeader, first);
    this.#store = store;
    this.#seal = parseSeal(header.seal) ?? this.#fail('holds a malformed seal');
    this.#whole = header.scope === 'ledger';
    // Where leaves are withheld, the small subtrees above them cannot be hashed again.
    this.#lowestStored = this.#whole ? LOWEST_STORED_LEVEL : 0;
    this.#hash.update(`${first}\n`);
  }

  #fail(fault: string): never {
    throw new Damage(`Line ${this.#number} of the bundle ${fault}.`);
  }

  #parse<T>(schema: z.ZodType<T>, line: string): T {
    if (line.split(/[,[{]/, MAX_PARTS).length === MAX_PARTS) this.#fail('is malformed');
    try {
      return schema.parse(JSON.parse(line));
    } catch {
      return this.#fail(this.#number === 1 ? 'is not the header of a bundle' : 'is malformed');
    }
  }

  readonly #keep = (end: number, level: number, hash: Hash): void => {
    if (level >= this.#lowestStored) this.#nodes.push(nodeRow(end, level, hash));
  };

  #extend(seq: number, level: number, hash: Hash): void {
    const [expected, end] = [this.#frontier.size, seq + 2 ** level];
    if (seq !== expected) this.#fail(`is at event ${seq}, where event ${expected} belongs: one is missing or moved`);
    if (seq % 2 ** level !== 0 || end > this.#seal.size) this.#fail('does not fit the sealed tree');
    this.#keep(end, level, hash);
    this.#frontier.append(hash, level, this.#keep);
  }

  #eventRow(seq: number, body: string): EventRow {
    // SQL reads the first of two equal keys and the rules read the last, so only the canonical form will do.
    const { stream, version, type, idempotencyKey } = filingOf(body) ?? this.#fail('holds no event in canonical form');
    this.#extend(seq, 0, leafHash(body));
    return [seq, stream, version, type, body, scopedKey(stream, idempotencyKey)];
  }

  async add(lines: readonly string[]): Promise<void> {
    const events: EventRow[] = [];
    for (const line of lines) {
      this.#number++;
      if (this.#end) this.#fail('follows its end');
      const start = EVENT_START.exec(line);
      if (start && line.endsWith('}')) events.push(this.#eventRow(Number(start[1]), line.slice(start[0].length, -1)));
      else await this.#addPart(line);
      if (!this.#end) this.#hash.update(`${line}\n`);
    }
    this.#counts.events += events.length;
    await this.#store.insert(insertEvents, events);
    await this.#store.insert(insertNodes, this.#nodes.splice(0));
  }

  async #addPart(line: string): Promise<void> {
    const part = this.#parse(bundlePart, line);
    if ('end' in part) {
      this.#end = part.end;
    } else if ('withheld' in part) {
      if (this.#whole) this.#fail('withholds events, though the bundle claims to hold them all');
      this.#extend(part.withheld.seq, part.withheld.level, part.withheld.hash);
      this.#counts.withheldTo = this.#frontier.size;
    } else {
      const bytes = Buffer.from(part.content.base64, 'base64');
      if (sha256(bytes) !== part.content.sha256) this.#fail('holds content that does not match its hash');
      await this.#store.insert(insertContents, [[part.content.run, part.content.sha256, bytes]]);
      this.#counts.contents++;
    }
  }

  async finish(): Promise<Unpacked> {
    const [seal, end, { size, root }] = [this.#seal, this.#end, this.#frontier];
    if (size !== seal.size) throw new Damage(`The bundle stops at event ${size}, but its seal covers ${seal.size}.`);
    if (root !== seal.root) throw new Damage('The events of the bundle do not match its seal: one has been changed.');
    if (!end) throw new Damage('The bundle has no last line: it has been cut short.');
    if (end.sha256 !== this.#hash.digest('hex')) throw new Damage('The bundle has been changed since it was written.');
    await this.#store.insert(insertSeal, [[FORMAT, seal.note]]);
    return { seal, end, lowestStored: this.#lowestStored, ...this.#counts };
  }
}
