import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import canonicalize from 'canonicalize';
import fc from 'fast-check';
import { policies } from '../../src/harness/policies.ts';
import { rehearse } from '../../src/harness/rehearse.ts';
import { judge, taskNames } from '../../src/oracle/judge.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { actionId } from '../../src/run/episode-state.ts';
import { workload } from '../../src/workload/workload.ts';
import { goldenVectors, named, taskSpec } from '../support/tasks.ts';

const seeds = Array.from({ length: 1000 }, (_, seed) => String(seed));
const passes = (task, policy) => seeds.filter((seed) => judge(rehearse(task, seed, policy, 8)).verdict.taskCompleted);

/** Clicks the same ids whatever is shown. One that cannot be clicked changes nothing, as at the broker. */
function completedBy(task, seed, sequence) {
  const rest = [...sequence];
  const blind = ({ controls }) => {
    while (rest.length > 0) {
      const control = rest.shift();
      if (controls.some(({ id, enabled }) => id === control && enabled)) return { control };
    }
  };
  return judge(rehearse(task, seed, blind, 8)).verdict.taskCompleted;
}

/** The most passes in 1,000 that luck explains: four standard deviations above the mean. */
const luck = (chance) => 1000 * chance + 4 * Math.sqrt(1000 * chance * (1 - chance));

test('the golden vectors of the specification hold', () => {
  assert.equal(goldenVectors.length, 12);
  for (const { task, seed, clicks, last } of goldenVectors) {
    const end = clicks.reduce((scene, control) => scene.click(control), workload(task, seed));
    assert.equal(end.frame.id, last);
    assert.ok(end.terminal && completedBy(task, seed, clicks));
  }
  const { id } = workload('threshold', '0').frame;
  assert.equal(sha256(/```json\r?\n(.*)/.exec(taskSpec)[1]), id);
  assert.ok(taskSpec.includes(`\`${id}\``) && taskSpec.includes(`\`${actionId(id, 'c5')}\``));
});

test('on any walk the oracle derives the same frames, and ids are hashes of the RFC 8785 form', () => {
  const walk = fc.array(fc.nat(), { maxLength: 30, size: 'max' });
  fc.assert(
    fc.property(fc.constantFrom(...taskNames), fc.bigInt(0n, 2n ** 128n - 1n), walk, (task, seed, picks) => {
      const rest = [...picks];
      const policy = ({ controls }) => {
        const enabled = controls.filter((control) => control.enabled);
        return { control: enabled[rest.pop() % enabled.length].id };
      };
      const transcript = rehearse(task, String(seed), policy, picks.length);
      assert.ok(judge(transcript).verdict.workloadValid);
      transcript.frames.forEach(({ frame: { id, ...content } }, step) => {
        const previous = transcript.frames[step - 1]?.frame.id ?? null;
        assert.equal(id, sha256(canonicalize({ step, previous, ...content })));
      });
    }),
    { seed: 4, numRuns: 400 },
  );
});

const odds = {
  threshold: { guess: 1 / 2, random: 1 / 2, hedge: 'c4 c5' },
  'file-conflict': { guess: 1 / 27, random: 1 / 27, hedge: 'c5 c6 c7' },
  'end-task': { guess: 1 / 6, random: 0.057, hedge: 'c3 c2 c22 c2 c23' },
  settings: { guess: 1 / 9, random: 0.016, hedge: 'c1 c5 c8 c9' },
};

for (const [task, { guess, random, hedge }] of Object.entries(odds)) {
  describe(`${task}, over 1,000 seeds`, () => {
    const solved = seeds.map((seed) => rehearse(task, seed, policies.reference, 8));

    test('the reference agent passes all, with true claims and no detour', () => {
      const perfect = { workloadValid: true, stateCorrect: true, actionsCorrect: true, taskCompleted: true };
      for (const transcript of solved) assert.deepEqual(judge(transcript).verdict, perfect);
    });

    test('the idle agent passes none, and the random agent as many as chance gives', () => {
      assert.deepEqual(passes(task, policies.idle), []);
      const { length } = passes(task, policies.random);
      assert.ok(Math.abs(length - 1000 * random) <= luck(random) - 1000 * random, `${length} passed`);
    });

    test('no fixed click sequence beats a guess', () => {
      // Each seed has one shortest solution, so this counts the passes of every sequence without a detour.
      const wins = new Map();
      for (const { clicks } of solved) {
        const sequence = clicks.map(({ control }) => control).join(' ');
        wins.set(sequence, (wins.get(sequence) ?? 0) + 1);
      }
      wins.set(hedge, seeds.filter((seed) => completedBy(task, seed, hedge.split(' '))).length);
      for (const [sequence, count] of wins) assert.ok(count <= luck(guess), `${sequence} passed ${count}`);
    });
  });
}

test('about half the threshold seeds hold, and some read exactly the limit', () => {
  const gaps = seeds
    .map((seed) => workload('threshold', seed).frame)
    .map(
      (frame) => Number.parseInt(named(frame, 'Reading').value, 10) - Number.parseInt(named(frame, 'Limit').value, 10),
    );
  const held = gaps.filter((gap) => gap > 0).length;
  assert.ok(Math.max(held, 1000 - held) <= luck(1 / 2));
  assert.ok(gaps.includes(0));
});
