import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { agentOf, policies } from '../../src/harness/policies.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { MAX_REJECTED_ACTIONS } from '../../src/run/episode-state.ts';
import { parseAuthorization } from '../../src/run/parse-authorization.ts';
import { on, taskAuthorization, taskLedger } from '../support/tasks.ts';

const reference = agentOf(policies.reference);
const causes = ({ state }) => state.episode.actions.map((action) => action.cause ?? 'accepted');

test('each kind of bad click is recorded, changes nothing and gets its fixed message', async (t) => {
  const { play } = await taskLedger(t);
  const messages = [];
  const run = await play(async ({ observe, click }) => {
    const reject = async (action) => {
      const before = await observe();
      const { accepted, message, ...after } = await click(action);
      assert.deepEqual([accepted, after], [false, before]);
      messages.push(message);
    };
    const { frame } = await observe();
    await reject({ frame: frame.id, control: 'c99' });
    await reject({ frame: frame.id, control: 'private words' });
    await reject(on(frame, 'End task'));
    await reject({ frame: frame.id, control: 'c3', note: 'private words' });
    await reject({ frame: frame.id, control: 'c3', claim: 'private words' });
    await click({ frame: frame.id, control: 'c3' });
    await reject({ frame: frame.id, control: 'c3' });
    await reject({ frame: frame.id, control: 'c6' });
    await reject({ frame: 'private words', control: 'c6' });
    await reference({ observe, click });
    await reject({ frame: (await observe()).frame.id, control: 'c3' });
  });
  const rejected = causes(run).filter((cause) => cause !== 'accepted');
  assert.deepEqual(rejected, [
    ...['unknown-control', 'unknown-control', 'disabled-control', 'malformed', 'malformed'],
    ...['duplicate', 'stale-frame', 'stale-frame', 'after-end'],
  ]);
  assert.deepEqual(
    messages.map((message) => messages.indexOf(message)),
    rejected.map((cause) => rejected.indexOf(cause)),
  );
  assert.equal(run.receipt.outcome, 'passed');
  assert.ok(!JSON.stringify(run.events).includes('private words'));
});

test('a click is in the ledger before its result comes back', async (t) => {
  const { play, load } = await taskLedger(t);
  await play(async ({ observe, click }) => {
    const { frame } = await click({ frame: (await observe()).frame.id, control: 'c3' });
    const { episode } = (await load()).state;
    assert.deepEqual([episode.clicks.length, episode.frames.at(-1).frame], [1, frame]);
  });
});

test('the step cap ends the episode, and a step past it is recorded', async (t) => {
  const { play } = await taskLedger(t);
  const agent = async (handle) => {
    await reference(handle);
    const { frame, done } = await handle.observe();
    assert.ok(done);
    await handle.click(on(frame, 'End process'));
  };
  const run = await play(agent, { authorization: taskAuthorization({ maxSteps: 2 }) });
  assert.deepEqual(causes(run), ['accepted', 'accepted', 'step-cap']);
  assert.equal(run.receipt.outcome, 'failed');
  assert.equal(
    (await play(reference, { authorization: taskAuthorization({ maxSteps: 3 }) })).receipt.outcome,
    'passed',
  );
});

test('of clicks made at once on one frame, only the first counts', async (t) => {
  const { play } = await taskLedger(t);
  const agent = async ({ observe, click }) => {
    const { frame } = await observe();
    for (const name of ['Approve', 'Hold', 'Approve']) void click(on(frame, name));
  };
  const run = await play(agent, { task: 'threshold' });
  assert.deepEqual([causes(run), run.receipt.outcome], [['accepted', 'after-end', 'duplicate'], 'failed']);
});

test('an agent cannot fill the ledger with rejected actions', async (t) => {
  const { play } = await taskLedger(t);
  const run = await play(async (handle) => {
    for (let count = 1; count <= 150; count++) {
      assert.equal((await handle.click('again')).done, count >= MAX_REJECTED_ACTIONS);
    }
  });
  const { actions, ended } = run.state.episode;
  assert.deepEqual([actions.length, ended, run.receipt.outcome], [MAX_REJECTED_ACTIONS, 'rejection-cap', 'failed']);
  assert.deepEqual([actions[0].sha256, actions[0].bytes], [sha256('"again"'), 7]);
});

test('any value at all is a recorded rejection, not an error', async (t) => {
  const { play, ledger } = await taskLedger(t);
  const circular: any = {};
  circular.self = circular;
  const deep = JSON.parse(`${'['.repeat(20_000)}${']'.repeat(20_000)}`);
  const odd = fc.sample(fc.anything({ withBigInt: true, withMap: true, stringUnit: 'binary' }), {
    seed: 4,
    numRuns: 80,
  });
  const actions = [undefined, circular, deep, '\ud800', 'x'.repeat(1e6), { frame: '\ud800', control: '\0' }, ...odd];
  const run = await play(async (handle) => {
    for (const action of actions) await handle.click(action);
    await reference(handle);
  });
  assert.deepEqual([causes(run).length, run.receipt.outcome], [actions.length + 3, 'passed']);
  assert.deepEqual((await ledger.verify()).problems, []);
});

test('editing a frame that was handed out changes nothing', async (t) => {
  const { play } = await taskLedger(t);
  const run = await play(async (handle) => {
    const { frame } = await handle.observe();
    for (const control of frame.controls) control.enabled = true;
    await handle.click(on(frame, 'End task'));
    await reference(handle);
  });
  assert.deepEqual([causes(run)[0], run.receipt.outcome], ['disabled-control', 'passed']);
});

test('a revocation stops the next click', async (t) => {
  const { play, ledger } = await taskLedger(t);
  const run = await play(async ({ observe, click }) => {
    const { frame } = await observe();
    await ledger.revoke(parseAuthorization(taskAuthorization()).id, { reason: 'withdrawn' });
    const result = await click({ frame: frame.id, control: 'c3' });
    assert.deepEqual([result.accepted, result.done, result.frame], [false, true, frame]);
  });
  assert.deepEqual([run.receipt.refusal.code, run.receipt.final, causes(run)], ['authorization-revoked', true, []]);
});

test('an agent is never started without an approval of its task', async (t) => {
  const { play } = await taskLedger(t);
  const refusalOf = async (authorization) => (await play(assert.fail, { authorization })).receipt.refusal.code;
  assert.equal(await refusalOf(taskAuthorization({ names: ['settings'] })), 'task-not-approved');
  assert.equal(await refusalOf(taskAuthorization({}, { expiresAt: '2020-01-01T00:00:00Z' })), 'authorization-expired');
  assert.equal(await refusalOf(taskAuthorization({ maxSteps: 0 })), 'authorization-invalid');
});

test('an agent that throws leaves a closed run, which keeps a verdict that it had earned', async (t) => {
  const { play, load } = await taskLedger(t);
  for (const [before, outcome] of [
    [async () => {}, 'incomplete'],
    [reference, 'passed'],
  ] as const) {
    await assert.rejects(
      play((handle) => before(handle).then(() => Promise.reject(new Error('agent fault')))),
      /agent fault/,
    );
    const { receipt } = await load();
    assert.deepEqual([receipt.outcome, receipt.final], [outcome, true]);
  }
});

test('a click that cannot be recorded has no effect, and the cause is kept from the agent', async (t) => {
  const { play, ledger } = await taskLedger(t);
  const agent = async ({ observe, click }) => {
    const { frame } = await observe();
    await ledger.close();
    const message = 'The episode was stopped. Nothing changed.';
    assert.deepEqual(await click({ frame: frame.id, control: 'c3' }), { frame, done: true, accepted: false, message });
  };
  await assert.rejects(play(agent), { code: 'ledger-unavailable' });
});
