import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { cover, Frontier, leafHash, nodeHash } from '../../src/proof/merkle.ts';
import {
  checkConsistency,
  checkInclusion,
  consistencyPath,
  inclusionPath,
  rootBefore,
} from '../../src/proof/merkle-proofs.ts';

const leaves = Array.from({ length: 40 }, (_, n) => leafHash(String(n)));
const other = leafHash('other');

/** The definition in RFC 6962, word for word. */
function mth([from, to]: readonly number[]) {
  if (to - from === 1) return leaves[from];
  const k = 2 ** Math.ceil(Math.log2(to - from) - 1);
  return nodeHash(mth([from, from + k]), mth([from + k, to]));
}
const head = (size) => ({ size, root: mth([0, size]) });

test('every inclusion proof holds, and none does with any hash changed', () => {
  for (let size = 1; size <= leaves.length; size++) {
    const tree = head(size);
    for (let index = 0; index < size; index++) {
      const proof = inclusionPath(index, size).map(mth);
      assert.ok(checkInclusion(leaves[index], index, proof, tree));
      assert.ok(!checkInclusion(other, index, proof, tree));
      assert.ok(!checkInclusion(leaves[index], index + 1, proof, tree));
      for (const step of proof.keys()) assert.ok(!checkInclusion(leaves[index], index, proof.with(step, other), tree));
      if (index > 0) assert.equal(rootBefore(index, size, proof), mth([0, index]));
    }
  }
});

test('every consistency proof holds, and none does with any hash changed', () => {
  for (let size = 1; size <= leaves.length; size++) {
    const tree = head(size);
    for (let old = 1; old <= size; old++) {
      const older = head(old);
      const proof = consistencyPath(old, size).map(mth);
      assert.ok(checkConsistency(older, proof, tree));
      assert.ok(!checkConsistency({ size: old, root: other }, proof, tree));
      for (const step of proof.keys()) assert.ok(!checkConsistency(older, proof.with(step, other), tree));
    }
  }
});

test('a tree cut into subtrees anywhere gives the same root', () => {
  const cuts = fc.uniqueArray(fc.integer({ min: 1, max: leaves.length }), { minLength: 1 });
  fc.assert(
    fc.property(cuts, (unsorted) => {
      const frontier = new Frontier();
      for (const to of unsorted.toSorted((a, b) => a - b))
        for (const { start, level } of cover(frontier.size, to))
          frontier.append(mth([start, start + 2 ** level]), level);
      assert.equal(frontier.root, mth([0, frontier.size]));
    }),
    { seed: 1 },
  );
});

test('positions hold beyond 2^32', () => {
  assert.deepEqual(cover(2 ** 40 - 1, 2 ** 41 + 2), [
    { start: 2 ** 40 - 1, level: 0 },
    { start: 2 ** 40, level: 40 },
    { start: 2 ** 41, level: 1 },
  ]);
});
