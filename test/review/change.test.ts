import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, test } from 'node:test';
import { sha256 } from '../../src/proof/sha256.ts';
import { collectEvidence } from '../../src/review/evidence/collect-evidence.ts';
import { manifestOf } from '../../src/review/evidence/evidence.ts';
import { hunksOf } from '../../src/review/evidence/hunks.ts';
import { launcher, projectRoot, workspace } from '../support/cli.ts';
import { needs } from '../support/needs.ts';
import { PNG, repository, scene } from './support.ts';

const lines = (name, count) => Array.from({ length: count }, (_, index) => `${name} ${index + 1}\n`).join('');
const disclosure = { include: ['src/**'], images: true };
const changes = ({ files }) =>
  Object.fromEntries(files.map(({ path, content }) => [path, content.change ?? content.kind]));

/** A branch that has made every kind of change, while main has moved on. */
function pullRequest() {
  const { dir, write } = workspace({
    'src/edited.ts': lines('line', 100),
    'src/gone.ts': 'gone\n',
    'src/old name.ts': lines('moved', 20),
    'src/leaving.ts': lines('leaving', 20),
    'src/run.sh': 'run\n',
    'private/arriving.ts': `${lines('arriving', 20)}SECRET\n`,
  });
  const { git, commit } = repository(dir);
  const base = commit();
  write('src/only-on-main.ts', 'main\n');
  commit();
  git('checkout', '-b', 'topic', base);
  write('src/edited.ts', lines('line', 100).replace('line 50\n', 'fifty\n'));
  rmSync(join(dir, 'src/gone.ts'));
  git('mv', 'src/old name.ts', 'src/new näme.ts');
  git('mv', 'src/leaving.ts', 'private/leaving.ts');
  git('mv', 'private/arriving.ts', 'src/arriving.ts');
  write('src/arriving.ts', lines('arriving', 20));
  chmodSync(join(dir, 'src/run.sh'), 0o755);
  write('src/app.bin', Buffer.of(0, 1));
  write('src/logo.png', PNG);
  write('src/.env', 'SECRET');
  write('src/node_modules/p.js', 'p');
  symlinkSync('../private/leaving.ts', join(dir, 'src/link'));
  return { dir, write, git, base, head: commit() };
}

describe('a change', needs('git'), () => {
  test('is what the branch did since it left the base, as committed', async () => {
    const { dir, write, base, head } = pullRequest();
    write('src/edited.ts', 'not committed');
    const evidence = await collectEvidence(disclosure, { root: dir, diff: { base: 'main' } });
    assert.deepEqual(evidence.diff, { base, head });
    assert.deepEqual(changes(evidence), {
      'src/arriving.ts': 'added',
      'src/edited.ts': 'modified',
      'src/gone.ts': 'deleted',
      'src/leaving.ts': 'deleted',
      'src/logo.png': 'image',
      'src/new näme.ts': 'renamed from src/old name.ts',
      'src/run.sh': 'modified, mode 100644 to 100755',
    });
    assert.deepEqual(
      evidence.omissions.map(({ path, reason }) => `${path} ${reason}`),
      [
        'private/leaving.ts not-approved',
        'src/.env dotfile',
        'src/app.bin binary',
        'src/link symlink',
        'src/node_modules/p.js dependency',
      ],
    );
    const [, edited, gone] = evidence.files;
    assert.equal(edited.sha256, sha256(lines('line', 100).replace('line 50\n', 'fifty\n')));
    assert.match(edited.content.text, /^@@ -40,21 \+40,21 @@\n line 40\n[^@]+\n-line 50\n\+fifty\n[^@]+ line 60\n$/);
    assert.deepEqual(edited.content.lines, { from: 40, to: 60 });
    assert.deepEqual(manifestOf(evidence)[2], {
      path: 'src/gone.ts',
      sha256: sha256('gone\n'),
      bytes: 5,
      deleted: true,
    });
    assert.equal(gone.content.text, '@@ -1,1 +0,0 @@\n-gone\n');
    assert.doesNotMatch(JSON.stringify(evidence.files.map(({ content }) => content)), /SECRET|private/);

    const paths = evidence.files.map(({ path }) => path);
    assert.deepEqual(
      (await collectEvidence(disclosure, { root: dir, paths, diff: evidence.diff })).files,
      evidence.files,
    );
  });

  test("is the same whatever git's configuration, attributes and replacements say", async () => {
    const { dir, write, git, base, head } = pullRequest();
    const source = { root: dir, diff: { base: 'main' } };
    const plain = await collectEvidence(disclosure, source);
    write('.git/info/attributes', '*.ts -diff\n*.sh diff=odd filter=odd\n');
    write('order', 'src/run.sh\n');
    for (const [key, value] of Object.entries({
      'diff.external': 'touch ran',
      'diff.odd.textconv': 'touch ran',
      'filter.odd.smudge': 'touch ran',
      'diff.renames': 'false',
      'diff.renameLimit': '1',
      'diff.orderFile': 'order',
      'diff.context': '0',
      'diff.relative': 'true',
      'core.abbrev': '7',
      'core.quotePath': 'true',
      'color.ui': 'always',
    })) {
      git('config', key, value);
    }
    git('replace', git('rev-parse', `${head}:src/edited.ts`), git('rev-parse', `${base}:src/edited.ts`));
    assert.deepEqual(await collectEvidence(disclosure, source), plain);
    assert.equal(existsSync(join(dir, 'ran')), false);
  });

  test('is narrowed by paths and by the root', async () => {
    const { dir } = pullRequest();
    const diff = { base: 'main' };
    const named = await collectEvidence(disclosure, { root: dir, paths: ['src/gone.ts'], diff });
    assert.deepEqual([changes(named), named.omissions], [{ 'src/gone.ts': 'deleted' }, []]);
    await assert.rejects(collectEvidence(disclosure, { root: dir, paths: ['src/.env'], diff }), /starts with a dot/);
    const inner = await collectEvidence({ include: ['**'], images: false }, { root: join(dir, 'private'), diff });
    assert.deepEqual(changes(inner), { 'arriving.ts': 'deleted', 'leaving.ts': 'added' });
    assert.ok(inner.omissions.every(({ reason }) => reason === 'outside-root' || reason === 'dependency'));
  });

  test('needs a repository and a base that git knows', async () => {
    const collect = (root, base) => collectEvidence(disclosure, { root, diff: { base } });
    await assert.rejects(collect(workspace().dir, 'main'), { code: 'invalid-input', message: /not a git repository/ });
    const { dir } = pullRequest();
    for (const base of ['origin/main', '--all', '']) await assert.rejects(collect(dir, base), /knows no commit/);
  });

  test('is not read with a git that the change itself brings', async (t) => {
    const s = await scene(t);
    const { commit } = repository(s.dir);
    const base = commit();
    s.write('src/a.ts', 'export const a = 2;\n');
    s.write('git', '#!/bin/sh\nexit 1\n');
    chmodSync(join(s.dir, 'git'), 0o755);
    commit();
    const env = { PATH: [s.dir, process.env.PATH].join(delimiter) };
    assert.equal((await s.run(['review', ...s.flags, '--diff', base], { env })).code, 0);
  });

  test('is reviewed with both commits in the receipt, and refused when there is nothing in it', async (t) => {
    const s = await scene(t);
    const { commit } = repository(s.dir);
    const base = commit();
    s.write('src/a.ts', 'export const a = 2;\n');
    const head = commit();
    const receipt = (await s.cli('--diff', base, '--json')).json();
    assert.deepEqual([receipt.outcome, receipt.diff], ['passed', { base, head }]);
    assert.match(s.daemon.inferences()[0].body.toString(), /-export const a = 1;\\n\+export const a = 2;/);

    assert.equal((await s.run(['replay', 'latest', '--root', '.', '--json'])).json().requests.rebuilt, 1);

    const empty = await s.cli('--diff', 'HEAD');
    assert.equal(empty.code, 3);
    assert.match(empty.stderr, /evidence-empty.*Only committed changes count/);
    assert.equal(s.daemon.inferences().length, 1);
  });
});

test('the documented guard skips a change of unapproved files, and no other', needs('git', 'bash'), async (t) => {
  const manual = readFileSync(join(projectRoot, 'docs/reviews.md'), 'utf8');
  const [guard] = /^plan=.*?^fi$/ms.exec(manual);
  const s = await scene(t);
  const { commit } = repository(s.dir);
  const skips = (BASE) => {
    const script = `vouchlog() { "$NODE" "$LAUNCHER" "$@" --endpoint ${s.daemon.url}; }\n${guard}\nexit 9`;
    const env = { ...process.env, NODE: process.execPath, LAUNCHER: launcher, AUTH: 'auth.json', BASE };
    return spawnSync('bash', ['-eo', 'pipefail', '-c', script], { cwd: s.dir, env }).status === 0;
  };
  const base = commit();
  s.write('README.md', 'Words.\n');
  const head = commit();
  assert.deepEqual([skips(base), skips(head), skips('unknown')], [true, false, false]);
  assert.match((await s.cli('--diff', base)).stderr, /evidence-empty.*outOfScope/);
  s.write('src/.lib/run.js', 'run();\n');
  commit();
  assert.equal(skips(base), false);
  rmSync(join(s.dir, 'src/.lib'), { recursive: true });
  for (const source of ['run();\n// \0\n', 'run();\n']) {
    s.write('src/a.ts', source);
    commit();
    assert.equal(skips(base), false);
  }
  s.write('src/.lib/run.js', 'run();\n');
  assert.equal(skips(`${commit()}~1`), false);
});

test('a rewrite too long to search is shown as all removed, then all added', () => {
  const { text, lines: span } = hunksOf(lines('old', 2000), lines('new', 2000));
  assert.deepEqual(text.match(/^@@.*/gm), ['@@ -1,2000 +0,0 @@', '@@ -0,0 +1,2000 @@']);
  assert.deepEqual(span, { from: 1, to: 2000 });
});
