import { VouchlogError } from '../errors.ts';
import { Frontier, type NodeListener } from '../proof/merkle.ts';
import type { Seal } from '../proof/seal.ts';
import { createTables } from './create-ledger.ts';
import { checksumOf, type SealedEvent } from './leaf.ts';
import type { LedgerReader } from './ledger-reader.ts';
import { holdsLedger } from './open-store.ts';
import {
  eraseContents,
  given,
  insertContents,
  insertLedgerRows,
  insertNodes,
  type LedgerRow,
  type NodeRow,
  type ProjectionRow,
  RUN_COLUMNS,
  scopedKey,
  selectContentSizes,
  updateSeal,
  upsertRunRows,
} from './statements.ts';
import type { Queries, Statement, Transaction } from './store.ts';
import { LOWEST_STORED_LEVEL, nodeRow } from './stored-tree.ts';
import { StoredView } from './stored-view.ts';
import { ERASURE_PREFIX, RUN_PREFIX } from './streams.ts';

const selectRunRow: Statement<[run: string], ProjectionRow> = (db) =>
  db
    .selectFrom('run_rows')
    .select(['seq', ...RUN_COLUMNS])
    .where('run', '=', given);

type Progress = (done: number, total: number) => void;

/** A ledger's tables, and a view that was opened on them. */
interface Source {
  readonly tables: Queries;
  readonly view: StoredView;
}

function runsIn(events: readonly SealedEvent[], prefix: string): string[] {
  const streams = new Set(events.map(({ stream }) => stream).filter((stream) => stream.startsWith(prefix)));
  return [...streams].map((stream) => stream.slice(prefix.length));
}

/** One item at a time, so that memory does not grow with what a run retains. */
async function copyContent({ tables, view }: Source, target: Transaction, runs: readonly string[]): Promise<void> {
  const wanted = await tables.selectEach(selectContentSizes, runs);
  if (wanted.length === 0) return;
  const held = new Set((await target.selectEach(selectContentSizes, runs)).map(([run, hash]) => run + hash));
  for (const [run, hash] of wanted) {
    const bytes = held.has(run + hash) ? undefined : await view.content(run, hash);
    if (bytes) await target.insert(insertContents, [[run, hash, bytes]]);
  }
}

/** Every leaf is proven on its way, and its columns and tree nodes are derived from it. True if content was erased. */
async function extend(
  source: Source,
  target: Transaction,
  frontier: Frontier,
  onProgress?: Progress,
): Promise<boolean> {
  let erasedAny = false;
  for await (const events of source.view.scan({ from: frontier.size })) {
    const nodes: NodeRow[] = [];
    const completed: NodeListener = (end, level, hash) => {
      if (level >= LOWEST_STORED_LEVEL) nodes.push(nodeRow(end, level, hash));
    };
    const rows = events.map(({ seq, stream, version, type, body, idempotencyKey, leaf }): LedgerRow => {
      frontier.append(leaf, 0, completed);
      return [seq, stream, version, type, body, scopedKey(stream, idempotencyKey), checksumOf(seq, leaf)];
    });
    await target.insert(insertLedgerRows, rows);
    await target.insert(insertNodes, nodes);
    const runs = runsIn(events, RUN_PREFIX);
    const erased = runsIn(events, ERASURE_PREFIX);
    await target.insert(upsertRunRows, await source.tables.selectEach(selectRunRow, runs));
    for (const run of erased) await target.execute(eraseContents, run);
    // A run may have retained more since its erasure.
    await copyContent(source, target, [...new Set([...runs, ...erased])]);
    erasedAny ||= erased.length > 0;
    onProgress?.(frontier.size, source.view.seal.size);
  }
  await target.execute(updateSeal, source.view.seal.note);
  return erasedAny;
}

/** The right edge of what the target holds, once that is shown to be the start of the source's history. */
async function commonEdge(source: StoredView, held: StoredView, location: string): Promise<Frontier> {
  const { origin, size } = held.seal;
  const refusal = (code: 'invalid-input' | 'integrity-broken', finding: string): VouchlogError =>
    new VouchlogError(code, `${location} ${finding}. Nothing was copied; name an empty target, or an earlier copy.`);
  if (origin !== source.seal.origin)
    throw refusal('invalid-input', `holds a different history: the ledger ${origin}, not ${source.seal.origin}`);
  if (await source.tree.consistencyProof(held.seal)) return held.tree.rightEdge();
  if (await held.tree.consistencyProof(source.seal))
    throw refusal(
      'invalid-input',
      `is ahead of the source: it holds ${size} events of this ledger, not ${source.seal.size}`,
    );
  throw refusal('integrity-broken', 'holds a different history of this ledger: the two have forked');
}

/** Brings an empty store, or an earlier copy, to the source's very seal, in one transaction. Needs no private key. */
export async function copyEvents(
  source: LedgerReader,
  target: LedgerReader,
  onProgress?: Progress,
): Promise<{ seal: Seal; copied: number }> {
  const { store, location } = target;
  const { erasedAny, ...result } = await store.write(async (transaction) => {
    const held = (await holdsLedger(transaction, location)) && (await StoredView.open(transaction, new Map()));
    const first = await source.view();
    const frontier = held ? await commonEdge(first, held, location) : new Frontier();
    const before = frontier.size;
    await first.requireExtends(target.remembered.recall().get(first.seal.origin));
    if (!held) await createTables(store, transaction);
    const erasedEarlier = await extend({ tables: source.store, view: first }, transaction, frontier, onProgress);
    // A long snapshot would keep a first writer out of a SQLite file, so only what was recorded meanwhile is read in
    // one. That also sets right each projection row and content that the first pass saw ahead of its seal.
    return source.store.snapshot(async (tables) => {
      const view = await StoredView.open(tables, new Map());
      await view.requireExtends(first.seal);
      const erasedMeanwhile = await extend({ tables, view }, transaction, frontier);
      const erasedAny = (held && erasedEarlier) || erasedMeanwhile;
      return { seal: view.seal, copied: view.seal.size - before, erasedAny };
    });
  });
  if (erasedAny) await store.purge();
  return result;
}
