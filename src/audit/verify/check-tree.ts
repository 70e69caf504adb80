import { selectNode } from '../../ledger/statements.ts';
import type { Queries } from '../../ledger/store.ts';
import { LOWEST_STORED_LEVEL, nodeId } from '../../ledger/stored-tree.ts';
import { Frontier, type Hash, rootOf } from '../../proof/merkle.ts';
import type { Seal } from '../../proof/seal.ts';
import { RANGE_LEVEL, RANGE_SIZE, type RangeResult, type Suspect } from './check-range.ts';
import { MAX_PER_CODE, type Problem, type Problems } from './problem.ts';
import { selectStrayNodes } from './statements.ts';

const BLOCK = 2 ** LOWEST_STORED_LEVEL;

/** Joins the ranges into one tree and compares it with the seal. Returns the root at each size that was marked. */
export async function checkTree(
  queries: Queries,
  seal: Seal,
  ranges: readonly RangeResult[],
  problems: Problems,
): Promise<Map<number, Hash>> {
  const frontier = new Frontier();
  const roots = new Map<number, Hash>();
  const upper = new Map<number, Hash>();
  for (const { edges } of ranges) {
    for (const [size, hashes] of edges) roots.set(size, rootOf([...frontier.hashes, ...hashes]));
    const [whole] = edges.get(frontier.size + RANGE_SIZE) ?? [];
    if (whole) frontier.append(whole, RANGE_LEVEL, (end, level, hash) => upper.set(nodeId(end, level), hash));
  }
  const wrong = ranges.flatMap(({ wrongNodes }) => wrongNodes);
  const suspects = ranges.flatMap((range) => range.suspects).slice(0, MAX_PER_CODE);
  if (roots.get(seal.size) !== seal.root) {
    for (const problem of locateAlteration(seal.size, suspects, wrong, problems.list())) problems.add(problem);
    return roots;
  }
  for (const { seq, run } of suspects) {
    const message = `Event ${seq} is as it was sealed, but its column "checksum" is wrong.`;
    problems.add({ code: 'column-mismatch', message, seq, run });
  }
  await problems.during('tree-node-mismatch', async () => {
    for (const [id, hash] of await queries.selectEach(selectNode, [...upper.keys()]))
      if (upper.get(id) === hash?.toString('hex')) upper.delete(id);
    for (const id of [...wrong, ...upper.keys(), ...(await queries.select(selectStrayNodes)).flat()]) {
      const message = `The stored tree node ${id} (level ${id % 64}, up to event ${Math.floor(id / 64) - 1}) is wrong, missing or stray. The events match the seal.`;
      problems.add({ code: 'tree-node-mismatch', message });
    }
  });
  return roots;
}

/**
 * The leaves do not give the sealed root. Their checksums tell which ones changed; where those were rewritten too, the
 * lowest stored nodes still tell which block.
 */
function locateAlteration(
  size: number,
  suspects: readonly Suspect[],
  wrongNodes: readonly number[],
  known: readonly Problem[],
): Problem[] {
  const exact = suspects.map(({ seq, run }): Problem => {
    const message = `Event ${seq}${run === undefined ? '' : `, of run ${run},`} is not what was sealed.`;
    return { code: 'event-altered', message, seq, run };
  });
  const located = [...exact, ...known.filter(({ code }) => code === 'event-missing')];
  const spans: { seq: number; through: number }[] = [];
  for (const id of wrongNodes.filter((id) => id % 64 === LOWEST_STORED_LEVEL).sort((a, b) => a - b)) {
    const through = Math.floor(id / 64) - 1;
    const seq = through - BLOCK + 1;
    if (located.some((at) => (at.seq ?? 0) <= through && (at.through ?? at.seq ?? 0) >= seq)) continue;
    const last = spans.at(-1);
    if (last?.through === seq - 1) last.through = through;
    else spans.push({ seq, through });
  }
  const altered = (seq: number, through: number, unless = ''): Problem => {
    const which = seq === through ? `Event ${seq} is` : `At least one of events ${seq} to ${through} is`;
    return { code: 'event-altered', message: `${which} not what was sealed${unless}.`, seq, through };
  };
  if (spans.length > 0 || located.length > 0)
    return [...exact, ...spans.map(({ seq, through }) => altered(seq, through))];
  const tail = size - (size % BLOCK);
  if (tail === 0 || tail === size) return [altered(0, size - 1)];
  return [altered(tail, size - 1, ', unless an earlier event was rewritten together with the stored tree')];
}
