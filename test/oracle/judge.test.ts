import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { agentOf, policies } from '../../src/harness/policies.ts';
import { rehearse } from '../../src/harness/rehearse.ts';
import { judge } from '../../src/oracle/judge.ts';
import { drawsFor } from '../../src/workload/draws.ts';
import { endTask } from '../../src/workload/end-task.ts';
import { sceneOf } from '../../src/workload/screen.ts';
import { threshold } from '../../src/workload/threshold.ts';
import { workload } from '../../src/workload/workload.ts';
import { projectRoot, tempDir } from '../support/cli.ts';
import { named, taskLedger } from '../support/tasks.ts';

/** Judges clicks on the controls of these names. A step is a name, or a name and a claim. */
function judged(task, steps) {
  const rest = steps.map((step) => [step].flat());
  const policy = (frame) => {
    const [name, claim] = rest.shift();
    return { control: named(frame, name).id, claim };
  };
  const { verdict, steps: each } = judge(rehearse(task, '7', policy, steps.length));
  return { ...verdict, each: each.map(({ actionCorrect }) => actionCorrect) };
}

// Seed 7: the reading is 317 and the limit 314; Notepad is the largest app; "Storage Sense" is to go off.
test('state, actions and completion are judged apart', () => {
  const verdict = (stateCorrect, actionsCorrect, taskCompleted, each) => ({
    workloadValid: true,
    stateCorrect,
    actionsCorrect,
    taskCompleted,
    each,
  });
  assert.deepEqual(judged('threshold', [['Approve', { reading: 317 }]]), verdict(true, false, false, [false]));
  assert.deepEqual(judged('threshold', [['Hold', { reading: 317, limit: 315 }]]), verdict(false, true, true, [true]));
  assert.deepEqual(judged('threshold', [['Hold', { switchesOn: 0 }]]), verdict(false, true, true, [true]));
  assert.deepEqual(judged('threshold', [['Hold', {}]]), verdict(null, true, true, [true]));
  assert.deepEqual(judged('threshold', []), verdict(null, false, false, []));
  assert.deepEqual(judged('end-task', ['Notepad', 'End task']), verdict(null, true, false, [true, true]));
  assert.deepEqual(
    judged('end-task', ['Paint', 'End task', 'Cancel', 'Notepad', 'End task', 'End process']),
    verdict(null, false, true, [false, false, true, true, true, true]),
  );
});

test('a near miss is not a completion', () => {
  const completed = (task, steps) => judged(task, steps).taskCompleted;
  assert.ok(completed('settings', ['System', 'Storage Sense', 'Apply']));
  assert.ok(completed('settings', ['Location', 'Location', 'System', 'Storage Sense', 'Apply']));
  assert.ok(!completed('settings', ['Location', 'System', 'Storage Sense', 'Apply']));
  assert.ok(!completed('settings', ['System', 'Storage Sense', 'Cancel']));
  assert.ok(!completed('settings', ['System', 'Storage Sense']));
  assert.ok(!completed('end-task', ['Desktop Window Manager', 'End task', 'End process']));
});

/** Edits a task's first screen before its frame id is made, so that only the content is wrong. */
const edited = (build, edit) => (task, seed) => {
  const screen = build(drawsFor(task, seed));
  return sceneOf({
    ...screen,
    widgets: screen.widgets.map((widget) => ({ ...widget, ...edit(widget, screen.widgets) })),
  });
};
const opposite = (widget, all) => all.find((other) => other.next && other !== widget);

const faults = {
  'ignores the seed': ['settings', (task) => workload(task, '1')],
  'has a value off by one': ['threshold', edited(threshold, ({ name }) => name === 'Reading' && { value: '318 kPa' })],
  'swaps labels': ['threshold', edited(threshold, (it, all) => it.next && { name: opposite(it, all).name })],
  'has a tied maximum': ['end-task', edited(endTask, ({ value }) => value === '420 MB' && { value: '438 MB' })],
  'starts solved': [
    'threshold',
    (task, seed) => sceneOf(named({ controls: threshold(drawsFor(task, seed)).widgets }, 'Hold').next()),
  ],
  'makes a wrong transition': [
    'threshold',
    edited(threshold, (it, all) => it.next && { next: opposite(it, all).next }),
  ],
  'ignores a click': ['threshold', (task, seed) => ({ ...workload(task, seed), click: () => undefined })],
  'ends early': ['end-task', (task, seed) => ({ ...workload(task, seed), terminal: true })],
  'adds a field to a frame': [
    'threshold',
    (task, seed) => ({ ...workload(task, seed), frame: { ...workload(task, seed).frame, answer: 'Hold' } }),
  ],
};

for (const [fault, [task, faulty]] of Object.entries(faults)) {
  test(`a workload that ${fault} is recorded as invalid`, async (t) => {
    const { ledger, play } = await taskLedger(t);
    const agent = agentOf(policies.reference);
    assert.equal((await play(agent, { task, seed: '7' })).receipt.outcome, 'passed');
    const { receipt } = await play(agent, { task, seed: '7', workload: faulty });
    assert.equal(receipt.outcome, 'invalid');
    assert.deepEqual(receipt.oracle, {
      workloadValid: false,
      stateCorrect: null,
      actionsCorrect: false,
      taskCompleted: false,
    });
    assert.deepEqual((await ledger.verify()).problems, []);
  });
}

test('the lint rule keeps the oracle and the workload apart', () => {
  const biome = fileURLToPath(import.meta.resolve('@biomejs/biome/bin/biome'));
  const cwd = tempDir();
  copyFileSync(join(projectRoot, 'biome.json'), join(cwd, 'biome.json'));
  const forbidden = ['oracle/workload', 'run/workload', 'workload/oracle'];
  for (const pair of ['oracle/proof', ...forbidden]) {
    const [folder, imported] = pair.split('/');
    mkdirSync(join(cwd, 'src', folder), { recursive: true });
    writeFileSync(join(cwd, 'src', `${pair}.ts`), `import { b } from '../${imported}/b.ts';\nexport const a = b;\n`);
  }
  const flags = ['--vcs-enabled=false', '--reporter=github'];
  const { status, stdout } = spawnSync(process.execPath, [biome, 'lint', ...flags, 'src'], { cwd, encoding: 'utf8' });
  const found = [...stdout.matchAll(/^::error title=\S*?(\w+),file=\S*?(\w+)\W(\w+)\.ts/gm)];
  assert.deepEqual(
    [status, found.map(([, rule, folder, imported]) => `${folder}/${imported} ${rule}`).sort()],
    [1, forbidden.map((pair) => `${pair} noRestrictedImports`)],
  );
});
