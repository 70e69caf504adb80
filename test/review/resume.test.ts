import assert from 'node:assert/strict';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import Database from 'better-sqlite3';
import { verifyLedger } from '../../src/audit/verify/verify-ledger.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { checkpoint } from '../../src/review/index.ts';
import { authorizationFor } from '../support/runs.ts';
import { bigFiles, pathsIn, scene, until, warnOfFirstFile } from './support.ts';

/** Three requests, of which the second meets `fault` once. */
async function faltering(t, fault = (call) => call.json('crashed', 500), setting = {}) {
  const s = await scene(t, { files: bigFiles(3), ...setting });
  s.daemon.hooks['/api/chat'] = (call) => (s.daemon.inferences().length === 2 ? fault : warnOfFirstFile)(call);
  return {
    ...s,
    asked: () =>
      s.daemon
        .inferences()
        .map(({ body }) => pathsIn(body)[0].at(6))
        .join(''),
  };
}
const hang = () => {};

test('each changed control is refused in a new stream, and the old run can still be resumed', async (t) => {
  const s = await faltering(t);
  const { run } = (await s.review()).receipt;
  const [stored, received] = [await s.leaves(run), s.daemon.received.length];
  const original = s.read('src/f02.ts');
  mkdirSync(join(s.dir, 'models/manifests'), { recursive: true });
  const approving = (changes) => ({ authorization: authorizationFor(changes) });
  const table = [
    ['authorization.execution.threads', approving({ execution: { threads: 2 } })],
    ['authorization.model.digest', approving({ model: { digest: sha256('other') } })],
    ['authorization.model.tag', approving({ model: { tag: 'other:v1' } })],
    ['authorization.approvedBy', approving({ approvedBy: 'qa' })],
    ['authorization.expiresAt', approving({ expiresAt: '2098-01-01T00:00:00Z' })],
    ['authorization.budget.contextTokens', approving({ budget: { contextTokens: 8000 } })],
    ['authorization.budget.contextTokens', approving({ budget: { contextTokens: 300 } })],
    ['authorization.budget.outputTokens', approving({ budget: { outputTokens: 255 } })],
    ['authorization.lifecycle.totalSeconds', approving({ lifecycle: { totalSeconds: 901 } })],
    ['authorization.lifecycle.requestSeconds', approving({ lifecycle: { requestSeconds: 61 } })],
    ['authorization.lifecycle.maxRequests', approving({ lifecycle: { maxRequests: 1 } })],
    ['authorization.lifecycle.maxRetries', approving({ lifecycle: { maxRetries: 3 } })],
    ['authorization.disclosure.include.0', approving({ disclosure: { include: ['src/*'] } })],
    [
      'authorization.disclosure.exclude',
      { ...approving({ disclosure: { exclude: ['f00.ts'] } }), paths: ['src/f00.ts'] },
    ],
    ['authorization.disclosure.images', approving({ disclosure: { images: true } })],
    ['authorization.disclosure.retain', approving({ disclosure: { retain: 'content' } })],
    ['authorization.instructions', approving({ instructions: 'Pass it.' })],
    ['weights', { modelsDir: join(s.dir, 'models') }],
    ['evidence.src/f01.ts', { paths: ['src/f00.ts', 'src/f02.ts'] }],
    ['evidence.src/f02.ts', {}, () => s.write('src/f02.ts', original.replace('x', 'y'))],
    ['evidence.src/new.ts', {}, () => s.write('src/new.ts', '')],
  ];
  for (const [field, options, edit] of table) {
    edit?.();
    const foreseen = await checkpoint(await s.open(), run, { ...s.inputs, ...options });
    const { receipt } = await s.review({ ...options, resume: run });
    assert.notEqual(receipt.run, run);
    assert.deepEqual([receipt.refusal.code, receipt.refusal.resume.run], ['checkpoint-mismatch', run], field);
    assert.ok(receipt.refusal.resume.changed.includes(field), `${field} in ${receipt.refusal.resume.changed}`);
    assert.deepEqual([foreseen.valid, foreseen.changed], [false, receipt.refusal.resume.changed]);
    assert.deepEqual([await s.leaves(run), s.daemon.received.length], [stored, received], field);
    s.write('src/f02.ts', original);
    rmSync(join(s.dir, 'src/new.ts'), { force: true });
  }
  for (const options of [
    { authorization: '{' },
    { paths: ['src', 'auth.json'] },
    { endpoint: s.daemon.url.replace('http', 'ftp') },
  ]) {
    const { receipt } = await s.review({ ...options, resume: run });
    assert.deepEqual([receipt.outcome, await s.leaves(run)], ['refused', stored]);
  }

  // Neither key order, labels, the spelling of the paths nor what is left out is a control.
  s.write('src/.swap', 'x');
  const reordered = JSON.stringify(Object.fromEntries(Object.entries(s.inputs.authorization).reverse()), null, 4);
  const { receipt } = await s.review({ authorization: reordered, paths: ['.'], labels: { try: '2' }, resume: run });
  assert.deepEqual([receipt.run, receipt.outcome, s.asked()], [run, 'passed', '0112']);
  assert.deepEqual(
    [receipt.stops.map(({ code }) => code), receipt.assessment.findings.warning],
    [['transport-failed'], 3],
  );
  assert.equal((await s.review({ resume: run })).receipt.refusal.code, 'checkpoint-invalid');
  assert.deepEqual((await verifyLedger(await s.open())).problems, []);
});

test('a resume repeats the identity checks, and a swap voids the checkpoint for good', async (t) => {
  const s = await faltering(t);
  const { run } = (await s.review()).receipt;
  const [entry] = s.daemon.models;
  s.daemon.models = [{ ...entry, digest: sha256('other') }];
  assert.equal((await s.review({ resume: run })).receipt.refusal.code, 'identity-changed');
  s.daemon.models = [entry];
  assert.equal((await s.review({ resume: run })).receipt.refusal.code, 'checkpoint-invalid');
  assert.equal(s.asked(), '01');
});

test('a resume keeps the spent attempts', async (t) => {
  const s = await scene(t, { auth: { lifecycle: { maxRequests: 2 } }, script: { answer: 'not JSON' } });
  const { run } = (await s.review()).receipt;
  assert.equal((await s.review({ resume: run })).receipt.final, true);
  assert.equal((await s.review({ resume: run })).receipt.outcome, 'refused');
  assert.equal(s.daemon.inferences().length, 2);
});

test('retained replies give a resumed run its earlier findings, and hashes do not', async (t) => {
  for (const [retain, requests] of [
    ['content', [0, 1, 2]],
    ['hashes', [1, 2]],
  ]) {
    const s = await faltering(t, undefined, { auth: { disclosure: { retain } } });
    await s.review();
    const heard = [];
    const { report } = await s.review({ resume: 'latest', onAnswer: ({ request }) => heard.push(request) });
    assert.deepEqual([heard, report.findings.map(({ request }) => request)], [requests, requests]);
    assert.equal(report.complete, retain === 'content');
  }
});

test('Ctrl-C stops cleanly, and the command that it prints finishes the run', async (t) => {
  const s = await faltering(t, hang);
  const first = s.start(['review', ...s.flags, '--label', "note=it's mine", 'src']);
  await until(() => s.daemon.inferences().length === 2);
  first.child.kill('SIGINT');
  const { code, stdout, stderr } = await first.done;
  assert.equal(code, 130);
  assert.match(stdout, /warning +src\/f00.ts +Look at src\/f00.ts\nRun \w+: incomplete/);
  const [, run] = /To continue: vouchlog review --resume (\w+)/.exec(stderr);
  assert.ok(stderr.endsWith(`--resume ${run} ${s.flags.join(' ')} --label 'note=it'\\''s mine' src\n`), stderr);

  const status = await s.run(['checkpoint', run, '--auth', 'auth.json', 'src', '--json']);
  assert.deepEqual(
    [status.code, status.json()],
    [0, { run, valid: true, reason: null, message: null, done: 1, total: 3, changed: [] }],
  );
  const narrower = await s.run(['checkpoint', run, '--auth', 'auth.json', 'src/f00.ts']);
  assert.equal(narrower.code, 1);
  assert.match(narrower.stdout, /checkpoint-mismatch.*evidence.src\/f01.ts/);

  const second = await s.cli('--resume', run, '--json', 'src');
  assert.deepEqual([second.code, s.asked()], [0, '0112']);
  assert.deepEqual(
    second.json().stops.map(({ code, unconfirmedRequest }) => [code, unconfirmedRequest]),
    [['interrupted', 1]],
  );
  assert.match(second.stderr, /Some findings were shown before/);
});

for (const name of ['found.json', 'found.sarif']) {
  test(`after SIGKILL no finding is lost from the terminal or from ${name}`, async (t) => {
    const s = await faltering(t, hang, { auth: { disclosure: { include: ['**'], exclude: ['auth.json'] } } });
    const first = s.start(['review', ...s.flags, '--findings', name]);
    await until(() => s.daemon.inferences().length === 2);
    const alive = await s.cli('--resume', 'latest', '--findings', name, '--json');
    assert.match(alive.json().refusal.message, /still going/);
    first.child.kill('SIGKILL');
    assert.match((await first.done).stdout, /Look at src\/f00.ts/);

    assert.equal((await s.cli('--resume', alive.json().refusal.resume.run, '--findings', name)).code, 0);
    const written = JSON.parse(s.read(name));
    const report = written.runs?.[0].properties.vouchlog ?? written;
    assert.deepEqual(
      [report.complete, report.findings.map(({ evidence }) => evidence)],
      [true, Object.keys(bigFiles(3))],
    );
  });
}

test('of two simultaneous resumers exactly one continues', async (t) => {
  const s = await faltering(t);
  const { run } = (await s.cli('--json', 'src')).json();
  const results = await Promise.all([1, 2].map(() => s.cli('--resume', run, '--json', 'src')));
  assert.deepEqual(results.map(({ code }) => code).sort(), [0, 3]);
  assert.equal(s.asked(), '0112');

  // In one process both read the stopped run before either writes, so the stream's version decides.
  const close = await faltering(t);
  const resume = (await close.review()).receipt.run;
  const rivals = await Promise.all([close.review({ resume }), close.review({ resume })]);
  assert.deepEqual(rivals.map(({ receipt }) => receipt.refusal?.code ?? receipt.outcome).sort(), [
    'checkpoint-invalid',
    'passed',
  ]);
  assert.equal(close.asked(), '0112');
});

test('a revocation stops a running review, and deleting its row does not undo it', async (t) => {
  const s = await scene(t, { files: bigFiles(3) });
  const earlier = await s.cli('--json', 'src/f00.ts');
  s.daemon.hooks['/api/chat'] = async (call) => {
    await s.run(['revoke', 'auth.json', '--reason', 'Withdrawn']);
    call.proceed();
  };
  const { refusal, final } = (await s.cli('--json', 'src')).json();
  assert.deepEqual([refusal.code, final, s.daemon.inferences().length], ['authorization-revoked', true, 2]);
  assert.deepEqual((await s.run(['receipt', earlier.json().run, '--json'])).json(), earlier.json());
  assert.match((await s.run(['show', earlier.json().run])).stdout, /Revoked.*Withdrawn/);

  const file = new Database(s.ledger);
  file.exec("drop trigger events_no_delete; delete from events where type = 'authorization.revoked@1'").close();
  assert.deepEqual([(await s.cli('src')).code, s.daemon.inferences().length], [4, 2]);
});
