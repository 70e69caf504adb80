import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { assertRuns, checkRuns, openReader } from '../../src/audit/index.ts';
import { runTask } from '../../src/harness/index.ts';
import { tempDir } from '../support/cli.ts';
import { authorizationFor, recordReview } from '../support/runs.ts';
import { bundleText, recorded, saved, tamper } from './support.ts';

const space = await recorded(async (ledger) => ({
  swapped: await recordReview(ledger, { ending: 'swapped', labels: { job: 'a' } }),
  crashed: await recordReview(ledger, { ending: 'crashed', labels: { job: 'c' } }),
  passed: await recordReview(ledger, {
    labels: { job: 'a', 'ci.build': '42', text: '<b>&*x*\uffff' },
    files: { 'src/a.ts': 'a', 'src/b.ts': 'b' },
  }),
}));
const { swapped, crashed, passed } = space.made;
const messagesOf = ({ failures, runs }) =>
  [failures, ...runs.map((run) => run.failures)].flat().map(({ message }) => message);

async function failuresOf(options, where = space.options) {
  const ledger = await openReader(where);
  const assertion = await checkRuns(ledger, options).finally(() => ledger.close());
  assert.equal(assertion.ok, messagesOf(assertion).length === 0);
  return messagesOf(assertion).join('\n');
}

describe('assert', { concurrency: 2 }, () => {
  test('every match must be passed unless an outcome is expected, and no match fails', async () => {
    assert.equal(await failuresOf({ runs: [passed] }), '');
    assert.match(
      await failuresOf({ filter: { labels: { job: 'a' } } }),
      /^outcome: expected "passed", found "refused" \(identity-/,
    );
    assert.match(await failuresOf({ runs: [crashed] }), /found "incomplete"/);
    assert.match(await failuresOf({ runs: [swapped], expect: { kind: 'review' } }), /found "refused"/);
    assert.equal(await failuresOf({ runs: [swapped], expect: { outcome: 'refused', assessment: null } }), '');
    assert.match(await failuresOf({ filter: { labels: { job: 'none' } } }), /No run matches/);
    assert.match(
      await failuresOf({ runs: [passed, crashed], filter: { outcome: ['passed'] } }),
      /does not meet the filter/,
    );
    assert.match(await failuresOf({ runs: ['latest'], filter: { labels: { job: 'c' } } }), /found "incomplete"/);
  });

  test('expectations take paths into objects, lists and labels, as text or as values', async () => {
    const expect = {
      'execution.requested.num_gpu': '0',
      'assessment.findings': '{"info":0,"warning":0,"blocking":0}',
      'evidence.files[1].path': 'src/b.ts',
      'evidence.files.length': 2,
      'evidence.omitted': {},
      'requests.*.serverCompletion': 'confirmed',
      'labels.ci.build': '42',
      refusal: 'null',
      final: true,
    };
    assert.equal(await failuresOf({ runs: [passed], expect }), '');
    for (const [path, value, message] of [
      ['execution.requested.num_gpu', '1', 'execution.requested.num_gpu: expected 1, found 0'],
      ['evidence.files.*.path', 'src/a.ts', 'evidence.files.1.path: expected "src/a.ts", found "src/b.ts"'],
      ['stops.*.code', 'crashed', 'stops.*.code: expected "crashed", found nothing'],
      ['refusal.code', undefined, 'refusal.code: expected nothing, found nothing'],
      ['labels.constructor', 'x', 'labels.constructor: expected "x", found nothing'],
    ])
      assert.equal(await failuresOf({ runs: [passed], expect: { [path]: value } }), message);
  });

  test('a path that no receipt can have fails, and says what there is', async () => {
    for (const path of ['outcom', 'refusal.cod', 'outcome.length', 'requests.first', 'constructor', ''])
      assert.match(
        await failuresOf({ runs: [passed], expect: { [path]: 'null' } }),
        /^No receipt can have .+ has \w+/,
        path,
      );
  });

  test('a misspelled or empty condition is refused, not skipped', async () => {
    for (const options of [{ auth: '{}' }, { covers: [] }, { covers: 'src' }, { filter: { label: { job: 'c' } } }])
      await assert.rejects(failuresOf({ runs: [passed], ...options }), { code: 'invalid-input' });
  });

  test('--update says so when the snapshot will expect a run not to pass', async () => {
    const { stderr } = await space.run(['assert', '--snapshot', join(tempDir(), 'all.json'), '--update']);
    assert.match(stderr, /It expects 2 runs not to pass/);
  });

  test('--auth pins the approval by content, and shows the field that differs', async () => {
    const respelled = `\uFEFF${JSON.stringify(authorizationFor(), null, 4).replaceAll('\n', '\r\n')}`;
    assert.equal(await failuresOf({ runs: [passed], authorization: Buffer.from(respelled) }), '');
    const authorization = authorizationFor({ execution: { threads: 4 } });
    assert.equal(
      await failuresOf({ runs: [passed], authorization }),
      'authorization.execution.threads: expected 4, found 1',
    );
    await assert.rejects(failuresOf({ authorization: '{}' }), { code: 'invalid-input' });
  });

  test('a snapshot holds in another ledger, and fails on a changed, missing or extra run', async () => {
    const snapshot = join(tempDir(), 'tasks.json');
    const { approvedBy, expiresAt, schema } = authorizationFor();
    const authorization = { schema, approvedBy, expiresAt, task: { names: ['threshold'], maxSteps: 4 } };
    const suite = async (seeds, job, maxSteps = 4) => {
      const options = { task: 'threshold', agent: 'reference', seeds, labels: { job } };
      const changed = { ...authorization, task: { ...authorization.task, maxSteps } };
      return (await recorded((ledger) => runTask(ledger, { ...options, authorization: changed }))).options;
    };
    const first = await suite('1..3', 'a');
    await assert.rejects(failuresOf({ snapshot }, first), /Write it with --update/);
    assert.match(await failuresOf({ snapshot, update: true, expect: { kind: 'review' } }, first), /kind/);
    assert.equal(existsSync(snapshot), false);
    assert.equal(await failuresOf({ snapshot, update: true }, first), '');
    assert.doesNotMatch(readFileSync(snapshot, 'utf8'), /\d{4}-\d\d-\d\dT|"0[0-9A-Z]{25}"/);

    assert.equal(await failuresOf({ snapshot }, await suite('3,1,2', 'b')), '');
    const shifted = await failuresOf({ snapshot }, await suite('2..4', 'c'));
    assert.match(shifted, /seed 1\) run that is not among.+\n.+holds no threshold \(agent reference, seed 4\)/);
    assert.match(await failuresOf({ snapshot }, await suite('1..3', 'd', 5)), /^authorization.id: expected "/m);
    for (const text of ['{}', '{"schema":"vouchlog/snapshot@1","receipts":[]}', '{'])
      await assert.rejects(failuresOf({ snapshot: saved(text) }, first), /is not a snapshot/);
  });

  test('the command exits 1 with the difference, and writes JUnit and a job summary as plain text', async () => {
    const [junit, summary] = [join(tempDir(), 'report.xml'), saved('earlier step\n')];
    const args = ['assert', '--label', 'job=a', '--expect', 'labels.text=]]>', '--junit', junit];
    const { code, stdout } = await space.run(args, { env: { GITHUB_STEP_SUMMARY: summary } });
    assert.equal(code, 1);
    assert.match(stdout, /labels.text: expected "]]>", found "<b>.+fails for 2 of 2 runs/s);
    const xml = readFileSync(junit, 'utf8');
    assert.match(xml, /<testsuites tests="2" failures="2"/);
    assert.match(xml, /message="[^"]+&lt;b>&amp;/);
    assert.doesNotMatch(xml, /\uffff|expected "]]>"/);
    assert.match(readFileSync(summary, 'utf8'), /^earlier step\n\n### vouchlog: .+\\<b\\>\\&\\\*x\\\*/s);
    assert.equal((await space.run(['assert', passed, '--json'])).json().ok, true);
  });

  test('a forged ledger exits 4 with a failing report, and a report never replaces the ledger', async () => {
    const forged = await recorded((ledger) => recordReview(ledger, { ending: 'fail' }));
    tamper(forged.ledger, `update run_rows set outcome = 'passed'`);
    assert.equal((await forged.run(['assert', '--outcome', 'passed'])).code, 1);
    tamper(forged.ledger, `update events set body = replace(body, '"fail"', '"pass"')`);
    assert.equal((await forged.run(['assert', 'latest', '--junit', 'report.xml'])).code, 4);
    assert.match(readFileSync(join(forged.dir, 'report.xml'), 'utf8'), /failures="1"/);
    assert.equal((await forged.run(['assert', '--junit', forged.ledger])).code, 2);
  });

  test('a report never replaces the authorization', async () => {
    const text = JSON.stringify(authorizationFor());
    const auth = saved(text, 'auth.json');
    const { code } = await space.run(['assert', passed, '--auth', auth, '--junit', auth]);
    assert.deepEqual([code, readFileSync(auth, 'utf8')], [2, text]);
  });

  test('in an unsigned selection only a run named by its id can be asserted', async () => {
    const keyless = { ...space.options, home: tempDir(), key: space.key };
    const reader = await openReader(keyless);
    const bundle = { ...keyless, location: saved(await bundleText(reader, { runs: [passed] })) };
    await reader.close();
    assert.equal(await failuresOf({ runs: [passed] }, bundle), '');
    for (const runs of [[], ['latest']]) await assert.rejects(failuresOf({ runs }, bundle), /unsigned selection/);
  });

  test('assertRuns rejects with the same text, for node:test', async () => {
    const ledger = await openReader(space.options);
    assert.equal((await assertRuns(ledger, { runs: [passed] })).runs[0].run, passed);
    await assert.rejects(assertRuns(ledger, { runs: [crashed] }), {
      code: 'assertion-failed',
      message: /FAIL .+\n {2}outcome: /,
    });
    await ledger.close();
  });
});
