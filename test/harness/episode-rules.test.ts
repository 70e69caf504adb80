import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decideEpisode, evolveEpisode } from '../../src/run/episode.ts';
import { actionId } from '../../src/run/episode-state.ts';
import { workload } from '../../src/workload/workload.ts';
import { taskAuthorization, taskLedger } from '../support/tasks.ts';

const fact = (type, data) => ({ type: `${type}@1`, data });
const versions = { workloadVersion: 1, oracleVersion: 1, promptVersion: null };
const start = { task: 'threshold', seed: '0', agent: 'mcp', suite: null, ...versions };
const first = workload('threshold', '0');
const shown = ({ frame, terminal }) => fact('frame.shown', { frame, terminal });
const clicked = (control, frame = first.frame.id) =>
  fact('action.recorded', { accepted: true, id: actionId(frame, control), frame, control, claim: null });
const rejected = (control, cause) =>
  fact('action.recorded', { accepted: false, cause, frame: first.frame.id, control, sha256: '0'.repeat(64), bytes: 1 });
const ended = (reason) => fact('episode.ended', { reason });
const judged = (right) =>
  fact('oracle.judged', { workloadValid: true, stateCorrect: null, actionsCorrect: right, taskCompleted: right });

const opening = [fact('episode.started', start), shown(first)];
const played = (control) => [...opening, clicked(control), shown(first.click(control))];

/** The objection to the last fact, once all before it are allowed. */
function objectionTo(facts, maxSteps = 8) {
  const grant = { names: ['threshold'], maxSteps };
  let episode = null;
  for (const earlier of facts.slice(0, -1)) {
    assert.equal(decideEpisode(episode, earlier, grant), undefined);
    episode = evolveEpisode(episode, earlier);
  }
  return decideEpisode(episode, facts.at(-1), grant);
}

test('an honest episode is allowed, with a late click after its verdict', () => {
  assert.equal(objectionTo([...played('c5'), ended('terminal'), judged(true), rejected('c4', 'after-end')]), undefined);
});

const forbidden = [
  ['a verdict that the clicks do not earn', [...played('c4'), ended('terminal'), judged(true)], /earn/],
  ['a pass with no click', [...opening, ended('agent-left'), judged(true)], /earn/],
  ['a second verdict', [...played('c4'), ended('terminal'), judged(false), judged(false)], /already judged/],
  ['a verdict before the end', [...played('c5'), judged(true)], /not ended/],
  ['an accepted click on a disabled control', [...opening, clicked('c1')], /disabled-control/],
  ['an accepted click on another frame', [...opening, clicked('c5', '1'.repeat(64))], /stale-frame/],
  ['a second try after the end', [...played('c4'), ended('terminal'), judged(false), clicked('c5')], /after-end/],
  ['a good click passed off as rejected', [...opening, rejected('c4', 'stale-frame')], /acceptable/],
  ['a wrong action id', [...opening, fact('action.recorded', { ...clicked('c4').data, control: 'c5' })], /the id/],
  ['a frame without a click', [...opening, shown(first.click('c5'))], /no accepted action/],
  ['an end without the last frame', [...opening, clicked('c5'), ended('terminal')], /frame must be shown/],
  ['a wrong reason for the end', [...opening, ended('step-cap')], /agent-left/],
  ['a second start', [...opening, opening[0]], /already started/],
  ['an unknown version', [fact('episode.started', { ...start, workloadVersion: 2 })], /not known/],
  ['a model without a prompt version', [fact('episode.started', { ...start, agent: 'ollama' })], /prompt version/],
];
for (const [name, facts, objection] of forbidden) {
  test(`the rules forbid ${name}`, () => assert.match(objectionTo(facts), objection));
}

test('the rules forbid a step past the cap', () => {
  const scene = workload('end-task', '0');
  const next = scene.click('c3');
  const facts = [fact('episode.started', { ...start, task: 'end-task' }), shown(scene)];
  facts.push(clicked('c3', scene.frame.id), shown(next), clicked('c2', next.frame.id));
  assert.equal(objectionTo(facts, 2), undefined);
  assert.match(objectionTo(facts, 1), /step-cap/);
});

test('verify rejects a correctly signed run whose verdict is not earned', async (t) => {
  const { ledger, play, load } = await taskLedger(t);
  const honest = await play(({ click }) => click({ frame: first.frame.id, control: 'c4' }), {
    task: 'threshold',
    authorization: taskAuthorization(),
  });
  const events = honest.events.map(({ type, data }) => (type === 'oracle.judged@1' ? judged(true) : { type, data }));
  const forged = '01ARZ3NDEKTSV4RRFFQ69G5FAV';
  await ledger.record(`run/${forged}`, 0, () => ({ events }));
  const { problems } = await ledger.verify();
  assert.ok(problems.some(({ run, message }) => run === forged && /earn/.test(message)));
  await assert.rejects(load(forged), /earn/);
});
