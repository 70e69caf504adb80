import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep, setImmediate as turn } from 'node:timers/promises';
import fc from 'fast-check';
import { SCRIPTED_TAG as model, scriptedModel } from '../../src/ollama/scripted-daemon.ts';
import { SharedQuestion } from '../../src/ollama/shared-question.ts';
import { messages, scriptedGateway, until } from '../support/gateway.ts';

const chat = { model, messages, stream: false };

test('in any order of asking, leaving and answering, an answer comes from a request that began after its question', async () => {
  const steps = fc.array(fc.tuple(fc.constantFrom('ask', 'leave', 'answer', 'tick', 'turn'), fc.nat()), {
    size: 'medium',
  });
  const property = fc.asyncProperty(steps, async (steps) => {
    let clock = 0;
    const [underWay, askers, answers] = [[], [], []];
    const shared = new SharedQuestion(
      () =>
        new Promise((resolve) => {
          const began = clock++;
          underWay.push(() => resolve({ result: 'answered', began }));
        }),
    );
    // `again` asks from within an answer, as a retry or a postflight may.
    const ask = async (again) => {
      const asker = new AbortController();
      askers.push(asker);
      const asked = clock++;
      const { result, began } = await shared.ask(asker.signal);
      answers.push(result === 'answered' ? began > asked : asker.signal.aborted);
      if (again) await ask(false);
    };
    for (const [step, which] of steps) {
      if (step === 'ask') ask(which % 2);
      else if (step === 'leave') askers[which % askers.length]?.abort();
      else if (step === 'answer') underWay.splice(which % underWay.length, 1)[0]?.();
      else await (step === 'turn' ? turn() : null);
    }
    for (let round = 0; round < 4; round++) {
      for (const answer of underWay.splice(0)) answer();
      await turn();
      await turn();
    }
    assert.deepEqual(answers, Array(askers.length).fill(true));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

/** Holds back the next answer to /api/tags, as it stands now, until `release`. */
function holdInventory(daemon) {
  const held = {};
  daemon.hooks['/api/tags'] = (call) => {
    const { models } = daemon;
    daemon.hooks['/api/tags'] = undefined;
    held.release = () => call.json({ models });
  };
  return held;
}

for (const [stage, code] of [
  ['preflight', 'identity-mismatch'],
  ['postflight', 'identity-changed'],
]) {
  test(`a ${stage} sees a swap, though another call's earlier check is still under way`, async (t) => {
    const { post, daemon } = await scriptedGateway(t);
    const replies = [];
    daemon.hooks['/api/chat'] = (call) => replies.push(call);
    let checked = stage === 'postflight' && post('/api/chat', chat);
    if (checked) await until(() => replies.length === 1);

    const held = holdInventory(daemon);
    const other = post('/api/chat', chat);
    await until(() => held.release);
    daemon.models = [scriptedModel(model, 'f'.repeat(64))];
    daemon.hooks['/api/chat'] = undefined;
    replies[0]?.proceed();
    checked ||= post('/api/chat', chat);
    // A check that had joined the held one would wait for this, and then pass.
    await Promise.race([checked, sleep(20_000, undefined, { ref: false })]);
    assert.equal(daemon.inferences().length, replies.length);
    held.release();
    assert.equal((await (await checked).json()).code, code);
    assert.equal((await (await other).json()).code, 'identity-changed');
    assert.equal(daemon.inferences().length, replies.length + 1);
  });
}
