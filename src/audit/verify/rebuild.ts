import { VouchlogError } from '../../errors.ts';
import { Damage } from '../../ledger/damage.ts';
import { Keyring } from '../../ledger/keyring.ts';
import { LedgerReader } from '../../ledger/ledger-reader.ts';
import { type LedgerOptions, openExistingStore } from '../../ledger/open-store.ts';
import { insertNodes, type NodeRow, projectionRow, selectLeaves, upsertRunRows } from '../../ledger/statements.ts';
import type { Transaction } from '../../ledger/store.ts';
import { LOWEST_STORED_LEVEL, nodeRow } from '../../ledger/stored-tree.ts';
import { readSeal, StoredView } from '../../ledger/stored-view.ts';
import { RUN_PREFIX } from '../../ledger/streams.ts';
import { Frontier, leafHash, type NodeListener } from '../../proof/merkle.ts';
import { rowOf } from '../../run/run-row.ts';
import { RANGE_SIZE } from './check-range.ts';
import type { Problem, ProblemCode } from './problem.ts';
import { RunFolds } from './run-folds.ts';
import { type VerifyOptions, verifyLedger } from './verify-ledger.ts';

export interface Rebuilt {
  readonly size: number;
  readonly runs: number;
  /** What `verify` found before, and no longer finds. */
  readonly repaired: readonly Problem[];
  /** What it still finds, such as missing content, which the events cannot give back. */
  readonly problems: readonly Problem[];
}

/** With any of these the events are no sound source, and the ledger is evidence that must stay as it is. */
const BEYOND_REPAIR: ReadonlySet<ProblemCode> = new Set([
  'untrusted-key',
  'seal-invalid',
  'not-extended',
  'event-missing',
  'event-unsealed',
  'event-altered',
  'event-malformed',
  'column-mismatch',
]);

const BATCH = 512;

/**
 * Derives the projection, the tree nodes, the indexes, triggers and views from the events again. It opens the ledger
 * itself, because a writer refuses one whose nodes are damaged, and it needs no private key.
 */
export async function rebuild(options: LedgerOptions & Pick<VerifyOptions, 'onProgress'> = {}): Promise<Rebuilt> {
  const keyring = new Keyring(options);
  const ledger = new LedgerReader(await openExistingStore(options, 'write'), keyring);
  try {
    const before = (await verifyLedger(ledger, options)).problems;
    const fatal = before.find(({ code }) => BEYOND_REPAIR.has(code));
    if (fatal) {
      const code = fatal.code === 'untrusted-key' ? fatal.code : 'integrity-broken';
      throw new VouchlogError(
        code,
        `Nothing was rebuilt, because the events themselves do not verify. ${fatal.message}`,
      );
    }
    await ledger.store.restoreSchema();
    const rebuilt = await ledger.store.write(async (transaction) => {
      await rebuildNodes(transaction);
      const view = await StoredView.open(transaction, ledger.remembered.recall());
      keyring.requireTrust(view.control.keys);
      return { size: view.seal.size, runs: await rebuildRunRows(transaction, view) };
    });
    const problems = before.length === 0 ? [] : (await verifyLedger(ledger, options)).problems;
    const repaired = before.filter(({ message }) => !problems.some((left) => left.message === message));
    return { ...rebuilt, repaired, problems };
  } finally {
    await ledger.close();
  }
}

async function rebuildNodes(transaction: Transaction): Promise<void> {
  const { seal } = await readSeal(transaction);
  await transaction.execute((db) => db.deleteFrom('tree_nodes'));
  const frontier = new Frontier();
  for (let from = 0; from < seal.size; from += BATCH) {
    const nodes: NodeRow[] = [];
    const completed: NodeListener = (end, level, hash) => {
      if (level >= LOWEST_STORED_LEVEL) nodes.push(nodeRow(end, level, hash));
    };
    for (const [, body] of await transaction.select(selectLeaves, from, from + BATCH))
      frontier.append(leafHash(body), 0, completed);
    if (nodes.length > 0) await transaction.insert(insertNodes, nodes);
  }
  if (frontier.root !== seal.root)
    throw new Damage('The events changed during the rebuild, and do not match the seal.');
}

async function rebuildRunRows(transaction: Transaction, view: StoredView): Promise<number> {
  await transaction.execute((db) => db.deleteFrom('run_rows'));
  const { size } = view.seal;
  const folds = new RunFolds(
    (id) => view.control.revocations.get(id)?.seq,
    (error) => {
      throw error;
    },
  );
  let runs = 0;
  const save = async (): Promise<void> => {
    const rows = folds.drain().map(({ seq, state }) => projectionRow(seq, rowOf(state)));
    runs += rows.length;
    if (rows.length > 0) await transaction.insert(upsertRunRows, rows);
  };
  for (let from = 0; from < size; from += RANGE_SIZE) {
    for await (const events of view.scan({ from, to: from + RANGE_SIZE, streamPrefix: RUN_PREFIX })) {
      for (const event of events) if (folds.wants(event.stream, event.version)) folds.take(event);
      await save();
    }
    await folds.readOn(transaction, size);
    await save();
  }
  return runs;
}
