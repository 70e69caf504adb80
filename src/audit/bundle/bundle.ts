import { resolve } from 'node:path';
import { VouchlogError } from '../../errors.ts';
import { readControl } from '../../ledger/control.ts';
import { Damage } from '../../ledger/damage.ts';
import { Keyring } from '../../ledger/keyring.ts';
import { type SealedEvent, sealedEvent } from '../../ledger/leaf.ts';
import { LedgerReader } from '../../ledger/ledger-reader.ts';
import { closeOnFailure, type LedgerOptions } from '../../ledger/open-store.ts';
import type { ScanOptions } from '../../ledger/sealed-view.ts';
import {
  projectionRow,
  selectContentSizes,
  selectLeaf,
  selectLeaves,
  upsertRunRows,
  verbatim,
} from '../../ledger/statements.ts';
import { StoredTree } from '../../ledger/stored-tree.ts';
import { provenStream, StoredView } from '../../ledger/stored-view.ts';
import { CONTROL_STREAM } from '../../ledger/streams.ts';
import { type Hash, leafHash } from '../../proof/merkle.ts';
import { isSignedBy, parseNote } from '../../proof/signed-note.ts';
import { rowOf } from '../../run/run-row.ts';
import { selectRuns } from '../runs/select-runs.ts';
import { vouchingText } from './bundle-format.ts';
import { BundleStore } from './bundle-store.ts';
import { type Unpacked, unpackBundle } from './bundle-unpack.ts';
import type { Selection } from './selection.ts';

const WINDOW = 512;

const selectStreamWithGap = verbatim<[stream: string]>(
  'select stream from events group by stream having min(version) <> 1 or max(version) <> count(*) limit 1',
);

class BundleView extends StoredView {
  #store!: BundleStore;

  static async of(store: BundleStore, { seal, lowestStored }: Unpacked): Promise<BundleView> {
    const tree = new StoredTree(store, seal, lowestStored);
    const events = await provenStream(store, tree, seal.size, CONTROL_STREAM);
    const view = new BundleView(store, seal, tree, await readControl(seal, events, (seq) => tree.inclusionProof(seq)));
    view.#store = store;
    return view;
  }

  /** Every event that the bundle holds. Each was proven as it was unpacked, into tables that nobody else can reach. */
  override async *scan(options: ScanOptions = {}): AsyncGenerator<SealedEvent[]> {
    const { from = 0, streamPrefix = '', newestFirst = false } = options;
    const to = Math.min(options.to ?? this.seal.size, this.seal.size);
    for (let done = 0; done < to - from; done += WINDOW) {
      const start = newestFirst ? to - done - WINDOW : from + done;
      const rows = await this.#store.select(selectLeaves, Math.max(from, start), Math.min(to, start + WINDOW));
      const events = rows
        .map(([seq, body]) => sealedEvent(seq, body, leafHash(body)))
        .filter(({ stream }) => stream.startsWith(streamPrefix));
      if (events.length > 0) yield newestFirst ? events.reverse() : events;
    }
  }

  override async inclusionProof(seq: number): Promise<Hash[]> {
    if ((await this.#store.select(selectLeaf, seq)).length > 0) return super.inclusionProof(seq);
    throw new VouchlogError('not-found', `The bundle does not hold event ${seq}.`);
  }
}

export interface BundleSummary {
  readonly selection: Selection;
  readonly events: number;
  readonly runs: number;
}

/** A bundle that has passed every check, and reads like a ledger. */
export class Bundle extends LedgerReader {
  readonly summary: BundleSummary;
  readonly #view: StoredView;

  constructor(store: BundleStore, keyring: Keyring, view: StoredView, summary: BundleSummary) {
    super(store, keyring);
    this.#view = view;
    this.summary = summary;
  }

  override async view(): Promise<StoredView> {
    return this.#view;
  }
}

/** Checks the tree, the seal, the key and the selection, and replays every run. Needs only the public key. */
export async function openBundle(path: string, options: LedgerOptions = {}): Promise<Bundle> {
  const keyring = new Keyring(options);
  const store = await BundleStore.empty(resolve(path));
  return closeOnFailure(store, async () => {
    const unpacked = await unpackBundle(store);
    const view = await BundleView.of(store, unpacked);
    keyring.requireTrust(view.control.keys);
    const selection = selectionIn(unpacked, view);
    for (const [stream] of await store.select(selectStreamWithGap))
      throw new Damage(`The bundle lacks some events of ${stream}.`);
    const runs = await replayRuns(store, view, unpacked, selection);
    store.freeze();
    return new Bundle(store, keyring, view, { selection, events: unpacked.events, runs });
  });
}

function selectionIn({ end, withheldTo }: Unpacked, { control }: StoredView): Selection {
  if (end.signed !== null) {
    const note = parseNote(end.signed);
    if (note?.text !== vouchingText(end.sha256) || !isSignedBy(note, control.key))
      throw new Damage("The bundle's last line is not signed by the ledger's key over the lines before it.");
  }
  if (withheldTo === 0) return 'whole';
  return end.signed === null ? 'unsigned' : 'signed';
}

/** Fills the projection, and returns the number of runs. */
async function replayRuns(store: BundleStore, view: StoredView, unpacked: Unpacked, by: Selection): Promise<number> {
  let runs = 0;
  let contents = 0;
  for await (const { events, state, receipt } of selectRuns(view)) {
    const [first, last] = [events[0], events.at(-1)] as [SealedEvent, SealedEvent];
    if (by === 'unsigned' && !receipt.final && last.seq < unpacked.withheldTo)
      throw new Damage(`Run ${state.run} is not closed, and nothing shows that no withheld event continues it.`);
    await store.insert(upsertRunRows, [projectionRow(first.seq, rowOf(state))]);
    runs++;
    if (unpacked.contents === 0) continue;
    const retained = new Set(state.retained.map(({ sha256 }) => sha256));
    contents += (await store.select(selectContentSizes, state.run)).filter(([, hash]) => retained.has(hash)).length;
  }
  if (contents !== unpacked.contents) throw new Damage('The bundle holds content that none of its runs retained.');
  return runs;
}
