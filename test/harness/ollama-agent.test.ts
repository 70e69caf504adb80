import assert from 'node:assert/strict';
import { test } from 'node:test';
import { policies } from '../../src/harness/policies.ts';
import { runTask } from '../../src/harness/run-task.ts';
import { scriptedModel, startScriptedDaemon } from '../../src/ollama/scripted-daemon.ts';
import { taskNames } from '../../src/oracle/judge.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { controlsOf } from '../../src/run/controls.ts';
import { workspace } from '../support/cli.ts';
import { needs } from '../support/needs.ts';
import { startOllama } from '../support/ollama.ts';
import { authorizationFor } from '../support/runs.ts';
import { LARGEST_SEED, taskAuthorization, taskLedger } from '../support/tasks.ts';

const approval = (changes = {}) => authorizationFor({ task: taskAuthorization().task, ...changes });
const bodyOf = ({ body }) => JSON.parse(body);
const solve = (call) => {
  const screen = JSON.parse(bodyOf(call).messages[1].content.split('\n').at(-1));
  call.say(JSON.stringify(policies.reference(screen)));
};

async function scripted(t, chat = solve, script = {}) {
  const daemon = await startScriptedDaemon({ hooks: { '/api/chat': chat }, ...script });
  t.after(daemon.close);
  const { ledger, load } = await taskLedger(t);
  const play = async (changes = {}, options = {}) => {
    const setting = { authorization: approval(changes), task: 'end-task', seeds: LARGEST_SEED, ...options };
    const { runs } = await runTask(ledger, { ...setting, agent: 'ollama', endpoint: daemon.url });
    assert.deepEqual((await ledger.verify()).problems, []);
    return load(runs[0]);
  };
  return { daemon, play };
}

test('real Ollama plays episodes whose receipts verify', needs('ollama'), async (t) => {
  const ollama = await startOllama();
  t.after(ollama.stop);
  const model = { tag: 'tiny:v1' };
  model.digest = await ollama.create(model.tag, { say: '{"claim":{"limit":846,"reading":854},"control":"c5"}' });
  const { run } = workspace({ 'auth.json': JSON.stringify(approval({ model })) });
  const play = async (task, seeds) => {
    const flags = ['--task', task, '--seeds', seeds, '--agent', 'ollama', '--endpoint', ollama.url, '--json'];
    return (await run(['task', 'run', '--auth', 'auth.json', ...flags])).json();
  };

  // The one answer is right for the first seed, and wrong for the second.
  const { outcomes, runs } = await play('threshold', '0,6');
  assert.deepEqual([outcomes.passed, outcomes.failed], [1, 1]);
  const receipt = (await run(['receipt', runs[0]])).json();
  assert.deepEqual([receipt.outcome, receipt.oracle.stateCorrect], ['passed', true]);
  assert.deepEqual([receipt.model.before, receipt.model.after], [model, model]);
  assert.deepEqual(receipt.execution.requested, { num_gpu: 0, num_thread: 1 });

  // An episode of several steps, which this one answer happens to solve.
  model.digest = await ollama.create(model.tag, { say: '{"claim":{"source":"same"},"control":"c5"}' });
  const other = workspace({ 'auth.json': JSON.stringify(approval({ model })) });
  const flags = ['--task', 'file-conflict', '--seeds', '0', '--agent', 'ollama', '--endpoint', ollama.url];
  assert.equal((await other.run(['task', 'run', '--auth', 'auth.json', ...flags])).code, 0);
  assert.equal((await other.run(['receipt', 'latest'])).json().requests.length, 3);
  assert.equal((await run(['verify'])).code, 0);
  assert.equal((await run(['replay', runs[0]])).code, 0);
});

test('each click is one governed call, whose prompt holds the answer but not the seed', async (t) => {
  const { daemon, play } = await scripted(t);
  for (const task of taskNames) {
    daemon.received.length = 0;
    const { receipt, state, events } = await play({ disclosure: { retain: 'content' } }, { task });
    assert.deepEqual([receipt.outcome, receipt.oracle.stateCorrect], ['passed', true]);
    const sent = daemon.inferences();
    assert.deepEqual(
      receipt.requests.map((request) => request.sha256),
      sent.map(({ body }) => sha256(body)),
    );
    assert.equal(sent.length, state.episode.clicks.length);
    assert.equal(events.filter(({ type }) => type === 'identity.observed@1').length, 2 * sent.length);
    for (const call of sent) {
      const { options, messages } = bodyOf(call);
      assert.deepEqual([options.num_gpu, options.num_thread, options.temperature], [0, 1, 0]);
      assert.ok(!String(call.body).includes(LARGEST_SEED) && !messages[1].images);
    }
  }
});

test('a model that only says it succeeded fails, and its words stay out of the events', async (t) => {
  const { play } = await scripted(t, (call) => call.say('I have completed the task.'));
  const { receipt, state, events } = await play();
  assert.equal(receipt.outcome, 'failed');
  assert.deepEqual(
    state.episode.actions.map(({ cause }) => cause),
    ['malformed', 'malformed', 'malformed'],
  );
  assert.ok(!JSON.stringify(events).includes('I have completed'));
});

test('the click of a swapped model is never made', async (t) => {
  const { daemon, play } = await scripted(t, (call) => {
    if (daemon.inferences().length === 2) daemon.models = [scriptedModel(undefined, sha256('another'))];
    solve(call);
  });
  const { receipt, state } = await play();
  assert.deepEqual([receipt.refusal.code, receipt.oracle, state.episode.clicks.length], ['identity-changed', null, 1]);
});

test('the limits of the authorization hold at each step', async (t) => {
  const codeOf = async (chat, changes) => (await (await scripted(t, chat)).play(changes)).receipt.refusal.code;
  assert.equal(await codeOf(solve, { lifecycle: { maxRequests: 2 } }), 'budget-exceeded');
  assert.equal(await codeOf(() => {}, { lifecycle: { requestSeconds: 0.2 } }), 'deadline-exceeded');
  assert.equal(await codeOf((call) => call.say('{"cla', { done_reason: 'length' })), 'reply-invalid');
});

test('a prompt that does not fit the budget is refused before it is sent', async (t) => {
  const { daemon, play } = await scripted(t);
  const refusalWith = async (contextTokens) => (await play({ budget: { contextTokens } })).receipt.refusal;
  const { code, stage, message } = await refusalWith(1024);
  assert.deepEqual([code, stage, daemon.received], ['budget-exceeded', 'plan', []]);

  const needed = Number(/request 1 needs (\d+): 256 for the answer/.exec(message)[1]);
  assert.match((await refusalWith(needed - 1)).message, /request 1 needs/);
  assert.match((await refusalWith(needed)).message, /request 2 needs/);
  const [sent, ...more] = daemon.inferences();
  const [system, user] = bodyOf(sent).messages;
  assert.deepEqual([needed, more], [256 + 128 + Buffer.byteLength(system.content + user.content), []]);
});

test('a change to the prompt needs a new version, which is one of the controls', async (t) => {
  const { play } = await scripted(t);
  const hashes = [];
  for (const task of taskNames) {
    const { receipt, state } = await play({}, { task });
    assert.deepEqual([receipt.task.promptVersion, controlsOf(state).promptVersion], [1, 1]);
    hashes.push(...receipt.requests.map((request) => request.sha256));
  }
  assert.equal(sha256(hashes.join()), 'def1ef8b8a5fa89f1183ac2c09b7aeba60c1ad5ad82ec881ed2b11d41b61bddc');
});

test('Ctrl-C during a call closes the run as incomplete', { skip: process.platform === 'win32' }, async (t) => {
  const { daemon } = await scripted(t, () => child.kill('SIGINT'));
  const { start, run } = workspace({ 'auth.json': JSON.stringify(approval()) });
  const flags = ['--task', 'settings', '--seeds', '1..5', '--agent', 'ollama', '--endpoint', daemon.url, '--json'];
  const { child, done } = start(['task', 'run', '--auth', 'auth.json', ...flags]);
  const { code, json } = await done;
  assert.deepEqual([code, json().outcomes.incomplete, json().notStarted], [130, 1, 4]);
  const { outcome, final } = (await run(['receipt', 'latest'])).json();
  assert.deepEqual([outcome, final], ['incomplete', true]);
});

test('a screenshot goes only to a vision model, and only with approval', needs('chromium'), async (t) => {
  const { daemon, play } = await scripted(t);
  const imagesWith = async (images, capabilities) => {
    daemon.capabilities = capabilities;
    assert.equal((await play({ disclosure: { images } }, { task: 'threshold' })).receipt.outcome, 'passed');
    return bodyOf(daemon.inferences().at(-1)).messages[1].images;
  };
  assert.equal(await imagesWith(true, ['completion']), undefined);
  assert.equal(await imagesWith(false, ['completion', 'vision']), undefined);
  const png = Buffer.from((await imagesWith(true, ['completion', 'vision']))[0], 'base64');
  assert.deepEqual([png.toString('latin1', 1, 4), png.readUInt32BE(16), png.readUInt32BE(20)], ['PNG', 1024, 768]);
  assert.ok(png.length > 30_000, 'a blank page is far smaller');
});

test('without Chromium, a run that needs screenshots is refused before any prompt', async (t) => {
  const { daemon } = await scripted(t, solve, { capabilities: ['completion', 'vision'] });
  const { run, dir } = workspace({ 'auth.json': JSON.stringify(approval({ disclosure: { images: true } })) });
  const flags = ['--task', 'settings', '--seeds', '1', '--agent', 'ollama', '--endpoint', daemon.url];
  const { code, stderr } = await run(['task', 'run', '--auth', 'auth.json', ...flags], { env: { PATH: dir } });
  assert.deepEqual([code, daemon.inferences()], [3, []]);
  assert.match(stderr, /PATH has none of chromium/);
});
