import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { sha256 } from '../../src/proof/sha256.ts';
import { collectEvidence } from '../../src/review/evidence/collect-evidence.ts';
import { countOmissions, manifestOf } from '../../src/review/evidence/evidence.ts';
import { workspace } from '../support/cli.ts';
import { needs } from '../support/needs.ts';
import { JPEG, PNG, repository } from './support.ts';

const collect = (root, paths = ['.'], disclosure = {}, more = {}) =>
  collectEvidence({ include: ['**'], images: false, ...disclosure }, { root, paths, ...more });
const sent = ({ files }) => files.map(({ path }) => path);
const left = ({ omissions }) => Object.fromEntries(omissions.map(({ path, reason }) => [path, reason]));
const each = (...paths) => Object.fromEntries(paths.map((path) => [path, `${path}\n`]));
const refusedAs = (code, message) => (error) => error.refusal?.code === code && message.test(error.message);

test("a repository's secrets, dependencies and build output stay behind, counted by reason", async () => {
  const { dir } = workspace({
    ...each('.env', '.git/config', 'src/.env.local', 'src/a.ts', 'src/Z.ts', 'src/é.ts', 'src/gen/x.ts', 'notes.md'),
    ...each('src/node_modules/p/index.js', 'src/debug.log', 'src/key.PEM', 'src/fixtures/big.json'),
    '.gitignore': '\ufeff*.log\r\n',
    'src/.gitignore': Buffer.from('# caf\xe9\n/gen\n', 'latin1'),
    'src/app.bin': Buffer.of(1, 0, 2),
    'src/late.bin': `${'x'.repeat(9000)}\0`,
    'src/latin1.txt': Buffer.from('caf\xe9', 'latin1'),
    'src/logo.png': PNG,
  });
  const evidence = await collect(dir, ['.'], { include: ['src/**'], exclude: ['*.pem', 'src/fixtures/'] });
  assert.deepEqual(sent(evidence), ['src/Z.ts', 'src/a.ts', 'src/é.ts']);
  assert.deepEqual(left(evidence), {
    '.env': 'dotfile',
    '.git/': 'dotfile',
    '.gitignore': 'dotfile',
    'notes.md': 'not-approved',
    'src/.env.local': 'dotfile',
    'src/.gitignore': 'dotfile',
    'src/app.bin': 'binary',
    'src/debug.log': 'ignored',
    'src/fixtures/': 'excluded',
    'src/gen/': 'ignored',
    'src/key.PEM': 'excluded',
    'src/late.bin': 'binary',
    'src/latin1.txt': 'not-utf8',
    'src/logo.png': 'image',
    'src/node_modules/': 'dependency',
  });
  assert.equal(countOmissions(evidence).dotfile, 5);
});

test('a negated glob in include excludes, and approves nothing else', async () => {
  const { dir } = workspace(each('src/a.ts', 'src/secret/b.ts', 'src/x\ny/c.key', 'other.ts'));
  assert.deepEqual(sent(await collect(dir, ['.'], { include: ['src/**', '!src/secret/**', '!*.key'] })), ['src/a.ts']);
});

test('folder names with brackets, parentheses or Windows separators match as they are written', async () => {
  const folders = ['(admin)', '[id]', '[...slug]', '[[...all]]', '(.)photo', 'c++', '$route', '@modal', 'a b'];
  const { dir } = workspace(each('app/page.ts', ...folders.map((folder) => `app/${folder}/x.ts`)));
  const globs = folders.map((folder) => `app/${folder}/**`);
  assert.equal(sent(await collect(dir, ['.'], { include: globs })).length, folders.length);
  for (const exclude of [globs, folders, globs.map((glob) => glob.replaceAll('/', '\\'))]) {
    assert.deepEqual(sent(await collect(dir, ['.'], { exclude })), ['app/page.ts']);
  }
  assert.deepEqual(sent(await collect(dir, ['.'], { include: ['app/@(page|other).ts'] })), ['app/page.ts']);
  assert.deepEqual(sent(await collect(dir, ['.'], { include: [] })), []);
});

test('files are hashed byte for byte, and read as their byte-order mark says', async () => {
  const utf16 = Buffer.from('\ufeffhé\r\n', 'utf16le');
  const long = `${'x'.repeat(7999)}é${'y'.repeat(100)}`;
  const { dir } = workspace({ a: '\ufeffhé\r\n', b: utf16, c: '', d: long });
  const evidence = await collect(dir);
  assert.deepEqual(
    evidence.files.map(({ content }) => content.text),
    ['hé\r\n', 'hé\r\n', '', long],
  );
  assert.deepEqual(manifestOf(evidence), [
    { path: 'a', sha256: sha256('\ufeffhé\r\n'), bytes: 8 },
    { path: 'b', sha256: sha256(utf16), bytes: 10 },
    { path: 'c', sha256: sha256(''), bytes: 0 },
    { path: 'd', sha256: sha256(long), bytes: 8101 },
  ]);
});

test('the order and spelling of the arguments change nothing', async () => {
  const { dir } = workspace(each('src/a.ts', 'src/b/c.ts', 'src/b.ts'));
  const expected = manifestOf(await collect(dir, ['src']));
  const spellings = ['src/b/', join(dir, 'src/b.ts'), './src/../src/a.ts', 'src', 'src/a.ts'];
  assert.deepEqual(manifestOf(await collect(dir, spellings)), expected);
  symlinkSync(dir, `${dir}-link`);
  assert.deepEqual(manifestOf(await collect(`${dir}-link`, [`${dir}-link/src`])), expected);
});

test('what is named outright is sent if approved, and otherwise refused', async () => {
  const { dir } = workspace({
    ...each('.env', '.github/ci.yml', 'dist/a.js', 'dist/a.log', 'notes.md', '../outside.js'),
    '.gitignore': 'dist\n*.log\n',
    'a.bin.js': Buffer.of(0),
    'latin1.js': Buffer.of(0xe9),
    'logo.js': PNG,
  });
  const disclosure = { include: ['**/*.{js,log}', '*env', '.github/**'] };
  assert.deepEqual(sent(await collect(dir, ['dist', '.github'], disclosure)), ['.github/ci.yml', 'dist/a.js']);
  assert.deepEqual(sent(await collect(dir, ['dist/a.log'], disclosure)), ['dist/a.log']);
  for (const [path, why] of Object.entries({
    '.env': /starts with a dot/,
    'notes.md': /no glob/,
    '../outside.js': /outside the root/,
    'logo.js': /disclosure.images is false/,
  })) {
    await assert.rejects(collect(dir, [path], disclosure), refusedAs('evidence-not-approved', why), path);
  }
  await assert.rejects(collect(dir, ['a.bin.js']), refusedAs('evidence-unsupported', /binary/));
  await assert.rejects(collect(dir, ['latin1.js']), refusedAs('evidence-unsupported', /^latin1.js .* not UTF-8/));
  await assert.rejects(collect(dir, ['typo.js']), { code: 'unreadable-file', message: /typo.js/ });
  await assert.rejects(collect(join(dir, 'notes.md')), { code: 'unreadable-file', message: /not a folder/ });
});

test('a link is followed only to an approved file in plain sight', async () => {
  const { dir } = workspace({
    ...each('src/a.ts', 'src/.env', 'src/local/b.ts', 'private.ts', '../outside/c.ts'),
    '.gitignore': 'local/',
  });
  const links = {
    good: 'a.ts',
    dot: '.env',
    ignored: 'local/b.ts',
    unapproved: '../private.ts',
    outside: '../../outside/c.ts',
    folder: '../../outside',
    up: '..',
    broken: 'nothing',
    loop: 'loop',
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(dir, 'src', name));
  const disclosure = { include: ['src/**'] };
  const evidence = await collect(dir, ['src'], disclosure);
  assert.deepEqual(sent(evidence), ['src/a.ts', 'src/good']);
  assert.equal(evidence.files[0].raw, evidence.files[1].raw, 'read once');
  assert.equal(countOmissions(evidence).symlink, 8);
  for (const path of ['dot', 'unapproved', 'outside', 'folder', 'folder/c.ts', 'up/private.ts']) {
    await assert.rejects(collect(dir, [`src/${path}`], disclosure), refusedAs('evidence-not-approved', /link/), path);
  }
});

test('a pipe is never opened, and a name that is not UTF-8 is reported', needs('mkfifo'), async () => {
  const { dir } = workspace();
  execFileSync('mkfifo', [join(dir, 'pipe')]);
  if (process.platform === 'linux') writeFileSync(Buffer.concat([Buffer.from(`${dir}/`), Buffer.of(0xe9)]), 'x');
  assert.deepEqual(left(await collect(dir)), {
    pipe: 'special',
    ...(process.platform === 'linux' && { '\ufffd': 'not-utf8' }),
  });
  await assert.rejects(collect(dir, ['pipe']), refusedAs('evidence-unsupported', /not a regular file/));
});

test('PNG and JPEG are known by their bytes', async () => {
  const { dir } = workspace({ a: PNG, b: JPEG, 'c.png': 'text', 'd.gif': 'GIF89a\0\0', 'e.jpg': JPEG.subarray(0, 9) });
  const evidence = await collect(dir, ['.'], { images: true });
  assert.deepEqual(
    evidence.files.map(({ content }) => content),
    [
      { kind: 'image', width: 1, height: 1 },
      { kind: 'image', width: 3, height: 2 },
      { kind: 'text', text: 'text' },
    ],
  );
  assert.deepEqual(left(evidence), { 'd.gif': 'binary', 'e.jpg': 'binary' });
});

test('a huge binary is left out unread, and huge text is refused unread', async () => {
  const { dir } = workspace({ 'disk.img': '\0', 'dump.sql': 'x'.repeat(9000) });
  for (const name of ['disk.img', 'dump.sql']) truncateSync(join(dir, name), 3 * 2 ** 30);
  assert.equal(left(await collect(dir, ['.'], { include: ['*.img'] }))['disk.img'], 'binary');
  await assert.rejects(collect(dir), refusedAs('budget-exceeded', /dump.sql.*128 MiB/));
});

test("the repository's .gitignore holds when the root is a folder inside it", async () => {
  const { dir } = workspace({
    ...each('.git/HEAD', 'tmp/api/a.ts', 'tmp/api/secrets.json'),
    '.gitignore': 'tmp\nsecrets.json',
  });
  assert.deepEqual(sent(await collect(join(dir, 'tmp/api'))), ['a.ts']);
});

test('nested .gitignore files leave out what git leaves out', needs('git'), async () => {
  const folders = ['', 'a/', 'b/', 'a/a/', 'a/b/', 'a/b/a/', '[c]/'];
  const { dir, write } = workspace(
    each(...folders.flatMap((folder) => [`${folder}x.log`, `${folder}y`, `${folder}Y.LOG`])),
  );
  const { git } = repository(dir);
  const rule = fc
    .tuple(
      fc.constantFrom('', '!'),
      fc.constantFrom('a', 'b/', '/a', 'a/b', '*.log', '/y', 'y/', '**/b/y', 'a/**', '*', '*/', 'a/*', '\\[c\\]'),
    )
    .map((parts) => parts.join(''));
  const rules = fc.array(rule, { maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(fc.tuple(rules, rules, rules), async (lists) => {
      for (const [index, folder] of ['', 'a/', 'a/b/'].entries()) write(`${folder}.gitignore`, lists[index].join('\n'));
      const kept = git('ls-files', '--others', '--exclude-standard').split('\n');
      assert.deepEqual(sent(await collect(dir)), kept.filter((path) => path && !path.endsWith('.gitignore')).sort());
    }),
    { seed: 1, numRuns: 150 },
  );
});
