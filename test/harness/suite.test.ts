import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { runTask } from '../../src/harness/run-task.ts';
import { eachSeed, parseSeeds } from '../../src/harness/seeds.ts';
import { wilsonInterval } from '../../src/harness/statistics.ts';
import { taskNames } from '../../src/oracle/judge.ts';
import { projectRoot, workspace } from '../support/cli.ts';
import { goldenVectors, LARGEST_SEED, taskAuthorization, taskLedger } from '../support/tasks.ts';

const authorization = taskAuthorization();
const space = () => workspace({ 'auth.json': JSON.stringify(authorization) });
const taskRun = (task, seeds, agent, ...more) => [
  ...['task', 'run', '--auth', 'auth.json', '--task', task, '--seeds', seeds, '--agent', agent],
  ...more,
];

test('1,000 recorded reference episodes pass and verify', async () => {
  const { run } = space();
  const result = await run(taskRun('end-task', '1..1000', 'reference', '--json'));
  const { planned, outcomes, runs, interval, baselines } = result.json();
  assert.deepEqual([result.code, planned, outcomes.passed, new Set(runs).size], [0, 1000, 1000, 1000]);
  assert.deepEqual([interval.high, baselines.idle], [1, 0]);
  assert.equal((await run(['receipt', runs[499]])).json().task.seed, '500');
  assert.equal((await run(['verify'])).code, 0);
});

test('another time zone and locale give the golden frames, for seed 0 and 128 bits too', async () => {
  const { run } = space();
  const env = { TZ: 'Pacific/Chatham', LC_ALL: 'ar_EG.UTF-8', LANG: 'ar_EG.UTF-8' };
  const { runs } = (await run(taskRun('file-conflict', `0,1,${LARGEST_SEED}`, 'reference', '--json'), { env })).json();
  const golden = goldenVectors.filter(({ task }) => task === 'file-conflict');
  for (const [at, id] of runs.entries()) {
    assert.ok((await run(['show', id])).stdout.includes(golden[at].last.slice(0, 12)));
  }
  assert.equal(runs.length, 3);
});

test('an agent that only says it succeeded passes none', async (t) => {
  const { ledger } = await taskLedger(t);
  const agent = async ({ observe, click }) => {
    await click({ frame: (await observe()).frame.id, claim: { success: true } });
    return 'I succeeded';
  };
  const suites = taskNames.map((task) => runTask(ledger, { authorization, task, seeds: '0..49', agent }));
  for (const { outcomes } of await Promise.all(suites)) assert.deepEqual([outcomes.passed, outcomes.failed], [0, 50]);
});

test('the baseline is what the random agent scores, and a failure exits 1', async () => {
  const { run } = space();
  const result = await run(taskRun('threshold', '1..40', 'random', '--json'));
  assert.deepEqual([result.code, result.json().baselines.random], [1, result.json().passRate]);
  const { stdout } = await run(taskRun('threshold', '1..20', 'idle'));
  assert.match(stdout, /0 of 20 planned runs passed[\s\S]*95% interval 0\.0% to 16\.1%[\s\S]*idle 0\.0%, random \d/);
});

test('the plan comes first, and an interrupted suite is rated over all of it', async (t) => {
  const { ledger, load, location } = await taskLedger(t);
  const env = { VOUCHLOG_HOME: process.env.VOUCHLOG_HOME };
  const stop = new AbortController();
  const options = { task: 'settings', seeds: '1..200', agent: 'reference', labels: { commit: 'abc' } };
  const summary = await runTask(ledger, { ...options, authorization, signal: stop.signal, onRun: () => stop.abort() });
  assert.ok(summary.notStarted > 0);
  assert.deepEqual([summary.outcomes.passed + summary.notStarted, summary.passRate], [200, summary.runs.length / 200]);

  const [plan] = await ledger.readStream(`suite/${summary.suite}`);
  const { events, receipt } = await load(summary.runs[0]);
  assert.deepEqual(plan.data, {
    task: 'settings',
    agent: 'reference',
    seeds: [{ from: '1', to: '200' }],
    planned: 200,
  });
  assert.ok(plan.seq < events[0].seq);
  assert.deepEqual([receipt.task.suite, receipt.labels], [summary.suite, { commit: 'abc' }]);

  await runTask(ledger, { ...options, authorization, seeds: '1..3', agent: 'idle' });
  const guide = readFileSync(join(projectRoot, 'docs', 'auditing.md'), 'utf8');
  const [, documented] = /vouchlog query "([^"]+ from suites [^"]+)"/.exec(guide);
  const rows = (await workspace().run(['query', documented, '--json', '--ledger', location], { env })).json();
  assert.deepEqual(
    rows.map(({ planned, passed }) => [planned, passed]),
    [
      [200, summary.outcomes.passed],
      [3, 0],
    ],
  );
});

test('a refused suite exits 3 and says why once', async () => {
  const { run } = workspace({ 'auth.json': JSON.stringify(taskAuthorization({ names: ['settings'] })) });
  const result = await run(taskRun('threshold', '1..3', 'reference', '--json'));
  assert.deepEqual([result.code, result.json().outcomes.refused], [3, 3]);
  assert.equal(result.stderr.match(/task-not-approved/g).length, 1);
});

test('wrong usage exits 2 and creates no ledger', async () => {
  const { run, ledger } = space();
  const results = await Promise.all([
    run(taskRun('minesweeper', '1', 'idle')),
    run(taskRun('settings', '20..1', 'idle')),
    run(taskRun('settings', '1', 'idle', '--label', 'a b=c')),
    run(['task', 'play', '--auth', 'auth.json', '--task', 'settings', '--seed', '1.5']),
    run(['task', 'serve', '--auth', 'missing.json', '--task', 'settings']),
  ]);
  for (const { code, stderr } of results) assert.equal(code, 2, stderr);
  assert.ok(!existsSync(ledger));
});

test('seeds are read as people write them, or refused with the cause', () => {
  const read = (seeds) => [...eachSeed(parseSeeds(seeds))].join(' ');
  assert.equal(read(' 9, 001 .. 3,0xff'), '9 1 2 3 255');
  assert.equal(read([0, 2n ** 128n - 1n]), `0 ${LARGEST_SEED}`);
  assert.equal(parseSeeds(Array.from({ length: 5000 }, (_, seed) => seed)).length, 1);
  for (const bad of ['', '-1', '1e3', '1..', '1,,2', 2 ** 53, 1.5, 2n ** 128n])
    assert.throws(() => read(bad), /whole number/);
  assert.throws(() => read('1-20'), /as 1\.\.20/);
  assert.throws(() => read('1..5,3'), /twice/);
  assert.throws(() => read(`0..${LARGEST_SEED}`), /1 to 1000000/);
  assert.throws(() => read([]), /not 0/);
  assert.throws(() => read(Array.from({ length: 501 }, (_, at) => 2 * at)), /up to 500/);
});

test("the interval is Wilson's", () => {
  // Where the score statistic, from the definition, reaches 1.96.
  for (const [passed, planned] of [
    [1, 20],
    [81, 263],
    [999, 1000],
  ]) {
    for (const rate of Object.values(wilsonInterval(passed, planned))) {
      const score = Math.abs(passed / planned - rate) / Math.sqrt((rate * (1 - rate)) / planned);
      assert.equal(score.toFixed(3), '1.960');
    }
  }
});
