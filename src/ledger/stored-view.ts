import { VouchlogError } from '../errors.ts';
import { type Hash, leafHash } from '../proof/merkle.ts';
import { parseSeal, type Seal } from '../proof/seal.ts';
import { contentMatches } from './content-matches.ts';
import { type Control, readControl, requireKnownFormat } from './control.ts';
import { Damage } from './damage.ts';
import { type SealedEvent, sealedEvent } from './leaf.ts';
import type { ScanOptions, SealedView } from './sealed-view.ts';
import { selectContent, selectLeaves, selectSeal, selectStream, selectStreamNames } from './statements.ts';
import type { Queries } from './store.ts';
import { StoredTree } from './stored-tree.ts';
import { CONTROL_STREAM } from './streams.ts';

const SCAN_BATCH = 512;

/** The stored seal, not yet checked, and the seq of the last row. */
export async function readSeal(queries: Queries): Promise<{ seal: Seal; lastSeq: number }> {
  const rows = await queries.select(selectSeal);
  const [format, note, lastSeq] = rows[0] ?? [];
  if (format === undefined || rows.length > 1)
    throw new Damage(`The ledger has ${rows.length} seals, and should have one.`);
  requireKnownFormat(format);
  const seal = parseSeal(String(note));
  if (!seal || format < 1) throw new Damage('The seal is malformed.');
  return { seal, lastSeq: lastSeq ?? -1 };
}

/** Says how a ledger departs from a seal that it should extend. */
export function divergence(seal: Seal, earlier: Seal, whose: string): string {
  return seal.size < earlier.size
    ? `The ledger has ${seal.size} events, but ${whose} covers ${earlier.size}: it has been cut back or replaced by an older copy.`
    : `The ledger's first ${earlier.size} events are not those that ${whose} covers: its history has been rewritten.`;
}

export const REMEMBERED = 'the seal last written here';

export async function provenStream(
  queries: Queries,
  tree: StoredTree,
  size: number,
  name: string,
): Promise<SealedEvent[]> {
  const rows = (await queries.select(selectStream, name)).filter(([seq]) => seq < size);
  if (rows.length === 0) return [];
  const leaves = rows.map(([seq, body]) => [seq, leafHash(body)] as const);
  await tree.prove(leaves, `The events of ${name}`);
  return rows.map(([seq, body], index) => {
    const event = sealedEvent(seq, body, leaves[index]?.[1] as Hash);
    if (event.stream !== name) throw new Damage(`Event ${seq} is filed under ${name}, but belongs to ${event.stream}.`);
    if (event.version !== index + 1) throw new Damage(`Version ${index + 1} of ${name} is missing.`);
    return event;
  });
}

export class StoredView implements SealedView {
  readonly seal: Seal;
  readonly control: Control;
  readonly tree: StoredTree;
  readonly #queries: Queries;

  protected constructor(queries: Queries, seal: Seal, tree: StoredTree, control: Control) {
    this.#queries = queries;
    this.seal = seal;
    this.tree = tree;
    this.control = control;
  }

  /**
   * Checks the seal against the control stream, and against the `remembered` one of its origin. The caller decides
   * whether the key is trusted. `known` is a control stream read under that remembered seal, to use again if it is current.
   */
  static async open(queries: Queries, remembered: ReadonlyMap<string, Seal>, known?: Control): Promise<StoredView> {
    const { seal, lastSeq } = await readSeal(queries);
    if (lastSeq !== seal.size - 1)
      throw new Damage(`The seal covers events 0 to ${seal.size - 1}, but the last one stored is ${lastSeq}.`);
    const tree = new StoredTree(queries, seal);
    let control = known;
    if (control?.lastSeq === seal.controlSeq) control.requireSealed(seal);
    else {
      const events = await provenStream(queries, tree, seal.size, CONTROL_STREAM);
      control = await readControl(seal, events, (seq) => tree.inclusionProof(seq));
    }
    const view = new StoredView(queries, seal, tree, control);
    await view.requireExtends(remembered.get(seal.origin));
    return view;
  }

  async requireExtends(earlier: Seal | undefined): Promise<void> {
    // The holder of a retired key could keep every leaf, and seal them as if the rotation were not among them.
    if (!earlier || (this.seal.controlSeq >= earlier.controlSeq && (await this.tree.consistencyProof(earlier)))) return;
    const advice = 'Put the newest copy back, or run "vouchlog recover".';
    throw new VouchlogError('integrity-broken', `${divergence(this.seal, earlier, REMEMBERED)} ${advice}`);
  }

  stream(name: string): Promise<SealedEvent[]> {
    return provenStream(this.#queries, this.tree, this.seal.size, name);
  }

  async streamNames(prefix: string, limit: number): Promise<string[]> {
    return (await this.#queries.select(selectStreamNames, prefix, `${prefix}\u{10ffff}`, this.seal.size, limit)).flat();
  }

  async *scan(options: ScanOptions = {}): AsyncGenerator<SealedEvent[]> {
    const { from = 0, streamPrefix = '', newestFirst = false } = options;
    const to = Math.min(options.to ?? this.seal.size, this.seal.size);
    // A leaf is canonical, so one whose stream has the prefix holds this very text.
    const telltale = `"stream":${JSON.stringify(streamPrefix).slice(0, -1)}`;
    const first = Math.floor(from / SCAN_BATCH);
    const last = Math.ceil(to / SCAN_BATCH) - 1;
    for (let step = 0; from < to && first + step <= last; step++) {
      const batch = newestFirst ? last - step : first + step;
      const start = Math.max(from, batch * SCAN_BATCH);
      const end = Math.min(to, (batch + 1) * SCAN_BATCH);
      const rows = await this.#queries.select(selectLeaves, start, end);
      if (rows.length !== end - start) throw new Damage(`Some of events ${start} to ${end - 1} are missing.`);
      const leaves = rows.map(([, body], index) => [start + index, leafHash(body)] as const);
      await this.tree.prove(leaves, `Events ${start} to ${end - 1}`);
      const events: SealedEvent[] = [];
      for (const [index, [, body]] of rows.entries()) {
        if (!body.includes(telltale)) continue;
        const event = sealedEvent(start + index, body, leaves[index]?.[1] as Hash);
        if (event.stream.startsWith(streamPrefix)) events.push(event);
      }
      if (events.length > 0) yield newestFirst ? events.reverse() : events;
    }
  }

  async inclusionProof(seq: number): Promise<Hash[]> {
    if (!Number.isInteger(seq) || seq < 0 || seq >= this.seal.size)
      throw new VouchlogError(
        'not-found',
        `There is no event ${seq}. The ledger holds events 0 to ${this.seal.size - 1}.`,
      );
    return this.tree.inclusionProof(seq);
  }

  async content(run: string, hash: string): Promise<Uint8Array | undefined> {
    const bytes = (await this.#queries.select(selectContent, run, hash))[0]?.[0];
    if (bytes !== undefined && !contentMatches(bytes, hash))
      throw new Damage(`The content ${hash} of run ${run} has been altered.`);
    return bytes;
  }
}
