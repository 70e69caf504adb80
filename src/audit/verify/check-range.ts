import { setImmediate as nextTurn } from 'node:timers/promises';
import { checksumOf } from '../../ledger/leaf.ts';
import type { Queries } from '../../ledger/store.ts';
import { LOWEST_STORED_LEVEL, nodeId } from '../../ledger/stored-tree.ts';
import { Frontier, type Hash, leafHash, type NodeListener } from '../../proof/merkle.ts';
import { runOf } from '../../run/run-stream.ts';
import { LeafChecks } from './check-leaves.ts';
import { RunChecks } from './check-runs.ts';
import { MAX_PER_CODE, type Problem, Problems, rangeProblem } from './problem.ts';
import { RunFolds } from './run-folds.ts';
import { selectEventRows, selectNodes } from './statements.ts';

/** A range is a whole subtree of this level, except for the last. */
export const RANGE_LEVEL = 14;
export const RANGE_SIZE = 2 ** RANGE_LEVEL;
const BATCH = 512;
const NO_LEAF = '0'.repeat(64);

export interface RangeTask {
  readonly from: number;
  readonly to: number;
  /** The size of the seal. */
  readonly size: number;
  /** The seq at which each authorization was revoked. */
  readonly revoked: ReadonlyMap<string, number>;
  /** Sizes of the tree whose roots are wanted. */
  readonly marks: readonly number[];
}

/** An event that does not give its checksum. */
export interface Suspect {
  readonly seq: number;
  readonly run: string | undefined;
}

export interface RangeResult {
  readonly problems: readonly Problem[];
  /** By size, for `to` and each mark in the range: the hashes of the subtrees from `from` up to there. */
  readonly edges: ReadonlyMap<number, readonly Hash[]>;
  /** The ids of stored nodes that the leaves do not give. Only the seal can tell which of the two is wrong. */
  readonly wrongNodes: readonly number[];
  /** Likewise, either the body or the checksum is wrong. */
  readonly suspects: readonly Suspect[];
  readonly runs: number;
}

/** Compares computed nodes with the stored ones that end inside a span of leaves. */
async function wrongNodesIn(
  queries: Queries,
  problems: Problems,
  from: number,
  to: number,
  computed: Map<number, Hash>,
): Promise<number[]> {
  const stored = await problems.during('tree-node-mismatch', () =>
    queries.select(selectNodes, nodeId(from + 1, 0), nodeId(to + 1, 0)),
  );
  const wrong: number[] = [];
  for (const [id, hash] of stored ?? []) {
    const level = id % 64;
    const spansRanges = level > RANGE_LEVEL && Math.floor(id / 64) % 2 ** level === 0;
    if (!spansRanges && computed.get(id) !== hash?.toString('hex')) wrong.push(id);
    computed.delete(id);
  }
  return stored ? [...wrong, ...computed.keys()] : [];
}

/** Everything that can be checked of one range of events without the others. */
export async function checkRange(
  queries: Queries,
  { from, to, size, revoked, marks }: RangeTask,
): Promise<RangeResult> {
  const problems = new Problems();
  const unfolded = new Set<string>();
  const folds = new RunFolds(
    (id) => revoked.get(id),
    ({ message, seq, run }) => {
      unfolded.add(run);
      problems.add({ code: 'illegal-history', message, seq, run });
    },
  );
  const leaves = new LeafChecks(problems, folds);
  const runChecks = new RunChecks(queries, size, problems);
  let runs = 0;
  const checkFolded = (): Promise<void> => {
    const folded = folds.drain();
    runs += folded.length;
    return runChecks.check(folded);
  };

  const frontier = new Frontier();
  const nodes = new Map<number, Hash>();
  const suspects: Suspect[] = [];
  const edges = new Map<number, readonly Hash[]>();
  const wanted = new Set([...marks.filter((mark) => mark > from && mark < to), to]);
  const completed: NodeListener = (end, level, hash) => {
    if (level >= LOWEST_STORED_LEVEL) nodes.set(nodeId(from + end, level), hash);
  };
  const grow = (hash: Hash): void => {
    frontier.append(hash, 0, completed);
    if (wanted.has(from + frontier.size)) edges.set(from + frontier.size, [...frontier.hashes]);
  };
  const skipTo = (seq: number): void => {
    const next = from + frontier.size;
    if (seq > next) problems.add(rangeProblem('event-missing', next, seq - 1, 'missing'));
    for (let gap = next; gap < seq; gap++) grow(NO_LEAF);
  };

  for (let start = from; start < to; start += BATCH) {
    const end = Math.min(to, start + BATCH);
    await runChecks.loadRows(start, end);
    await problems.during('storage-damaged', async () => {
      for (const row of await queries.select(selectEventRows, start, end)) {
        // Only a damaged table gives rows out of order, and the check of the storage reports that.
        if (row[0] < from + frontier.size || row[0] >= end) continue;
        skipTo(row[0]);
        const leaf = leafHash(row[4]);
        grow(leaf);
        if (row[6] !== checksumOf(row[0], leaf) && suspects.length < MAX_PER_CODE)
          suspects.push({ seq: row[0], run: runOf(String(row[1])) });
        leaves.check(row);
      }
      await leaves.checkContinuations(queries);
      await checkFolded();
    });
    await nextTurn();
  }
  skipTo(to);
  await problems.during('storage-damaged', async () => {
    await folds.readOn(queries, size);
    await checkFolded();
    runChecks.reportUnclaimedRows(unfolded);
  });
  const wrongNodes = await wrongNodesIn(queries, problems, from, to, nodes);
  return { problems: problems.list(), edges, wrongNodes, suspects, runs };
}
