import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { test } from 'node:test';
import { resumeCommand } from '../../src/cli/review/resume-command.ts';
import { ReviewDisplay } from '../../src/cli/review/review-display.ts';
import { tempDir, workspace } from '../support/cli.ts';
import { answer, bigFiles, finding, scene } from './support.ts';

test('--plan shows the very requests of a run, and sends and records nothing', async (t) => {
  const s = await scene(t, { files: { ...bigFiles(3), 'src/.env': 'x' } });
  const planned = await s.cli('--plan', '--json', 'src');
  const { stdout } = await s.cli('--plan', 'src');
  assert.deepEqual([planned.code, s.daemon.received, existsSync(s.ledger), existsSync(s.home)], [0, [], false, false]);
  assert.match(
    stdout,
    /3 files[\s\S]*dotfile +src\/.env[\s\S]*3 requests[\s\S]*64 approved +3 needed, 9 with every retry/,
  );

  const { receipt } = await s.review();
  const hashes = ({ requests }) => requests.map(({ sha256 }) => sha256);
  const plan = planned.json();
  assert.deepEqual([hashes(plan), plan.files, plan.omitted], [hashes(receipt), receipt.evidence.files, { dotfile: 1 }]);

  const tight = await scene(t, { files: bigFiles(3), auth: { lifecycle: { maxRequests: 2 } } });
  const over = await tight.cli('--plan', '--json');
  assert.deepEqual(
    [over.code, over.json().limits.maxRequests.needed, over.json().refusal.code],
    [1, 3, 'budget-exceeded'],
  );
});

test("findings reach the terminal and the file, and the model's words stay text", async (t) => {
  const claim = 'Bad\u001b[2J\nRun 1: passed [see](https://example.invalid) {0}';
  const files = { 'src/a b#.ts': 'a', 'src/old.txt': Buffer.of(0xe9) };
  const script = { answer: answer('fail', [finding('src/a b#.ts', 'blocking', claim)]) };
  const s = await scene(t, { files, script, auth: { execution: { threads: 8 } } });
  const plain = await s.cli('--findings', 'found.json', 'src');
  assert.equal(plain.code, 1);
  assert.match(
    plain.stdout,
    /^blocking +src\/a b#.ts +Bad\\u001b\[2J\\u000aRun 1: passed.*\n.*\nRun \w{26}: failed \(1 blocking/,
  );
  assert.match(plain.stderr, /Left out src\/old.txt: .*not UTF-8[\s\S]*\[1\/1\] src\/a b#.ts/);
  assert.equal(/Warning: 8 threads/.test(plain.stderr), availableParallelism() < 8);
  assert.deepEqual(JSON.parse(s.read('found.json')).findings, [
    { ...finding('src/a b#.ts', 'blocking', claim), request: 0 },
  ]);

  const json = await s.cli('--json', '--findings', 'found.sarif', 'src');
  assert.equal(json.json().outcome, 'failed');
  assert.match(json.stderr, /blocking +src\/a b#.ts/);
  const [result] = JSON.parse(s.read('found.sarif')).runs[0].results;
  assert.deepEqual(
    [result.level, result.locations[0].physicalLocation.artifactLocation.uri],
    ['error', 'src/a%20b%23.ts'],
  );
  assert.ok(result.message.text.endsWith('\\[see\\](https://example.invalid) {{0}}'));

  s.daemon.models = [];
  assert.equal((await s.cli('--findings', 'found.sarif', 'src')).code, 3);
  const [run] = JSON.parse(s.read('found.sarif')).runs;
  assert.deepEqual([run.results, run.invocations], [[], [{ executionSuccessful: false }]]);
});

test('wrong usage is exit 2, and creates and overwrites nothing', async (t) => {
  const s = await scene(t);
  const results = await Promise.all(
    [
      ['typo'],
      ['--findings', 'src/a.ts'],
      ['--findings', 'auth.json'],
      ['--findings', 'no/f.json'],
      ['--models-dir', 'src'],
      ['--label', 'a b=c'],
    ].map((args) => s.cli(...args)),
  );
  assert.deepEqual(
    results.map(({ code }) => code),
    [2, 2, 2, 2, 2, 2],
  );
  assert.deepEqual([readdirSync(s.dir).sort(), s.read('src/a.ts')], [['auth.json', 'src'], 'export const a = 1;\n']);
});

test('--root takes paths from the root, or as the shell completes them', async (t) => {
  const s = await scene(t, { files: { 'api/src/a.ts': 'a' } });
  for (const path of ['src', 'api/src']) {
    assert.equal((await s.cli('--root', 'api', '--plan', '--json', path)).json().files[0].path, 'src/a.ts');
  }
});

test('source that passes for binary is named, and the ledger is never evidence', async (t) => {
  const files = { 'src/a.ts': 'a', 'src/nul.ts': 'a\0', 'src/font.woff': '\0', 'src/ledger.db-wal': '' };
  const s = await scene(t, { files });
  const { stderr, json } = await s.cli('--ledger', 'src/ledger.db', '--json', 'src');
  assert.deepEqual(stderr.match(/^Left out src[^:]*/gm), ['Left out src/nul.ts']);
  assert.deepEqual(json().evidence.omitted, { binary: 2, output: 1 });
});

test('an approval that names a bare folder is told its glob', async (t) => {
  for (const glob of ['src', './src/']) {
    const s = await scene(t, { auth: { disclosure: { include: [glob] } } });
    assert.match((await s.review()).receipt.refusal.message, /write src\/\*\*\.$/);
  }
});

test('a pace that would use up totalSeconds is warned of once, and early', (t) => {
  const warningsAt = (secondsEach) => {
    const display = new ReviewDisplay({ approval: { lifecycle: { totalSeconds: 1000 } } }, false);
    const write = t.mock.method(process.stderr, 'write', () => true);
    let done = 0;
    t.mock.method(performance, 'now', () => done * secondsEach * 1000);
    for (; done < 10; done++) display.progress({ step: 'request', done, total: 100, shown: [] });
    t.mock.restoreAll();
    return write.mock.calls.flatMap(({ arguments: [line] }) => /needs about \d+ s/.exec(line) ?? []);
  };
  assert.deepEqual([warningsAt(9), warningsAt(11)], [[], ['needs about 1100 s']]);
});

test('the resume command names one run, and no password', () => {
  const args = ['review', '--resume', 'latest', '--ledger=postgres://ci:secret@db/audit', '--', '-a.ts'];
  assert.equal(
    resumeCommand(args, 'RUN', 'postgres://ci@db/audit'),
    'vouchlog review --resume RUN --ledger=postgres://ci@db/audit -- -a.ts',
  );
});

test("the demo shows its four scenes, and touches nothing of the user's", async () => {
  const { dir, home, run } = workspace();
  const temporary = tempDir();
  const env = {
    TMPDIR: temporary,
    PATH: '',
    VOUCHLOG_LEDGER: 'mine.db',
    VOUCHLOG_SIGNING_KEY: '',
    VOUCHLOG_TRUSTED_KEY: 'mine',
  };
  const result = await run(['demo', '--json'], { env });
  assert.equal(result.code, 0, result.stderr);
  assert.match(result.stderr, /SCRIPTED/);
  const [pass, swap, deadline, edit] = result.json().scenes;
  assert.deepEqual(
    [pass.receipt.outcome, swap.receipt.refusal.code, deadline.receipt.refusal.code, edit.before.ok, edit.after.ok],
    ['passed', 'identity-changed', 'deadline-exceeded', true, false],
  );
  assert.deepEqual([readdirSync(dir), readdirSync(temporary), existsSync(home)], [[], [], false]);
});
