import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { catalogue } from '../../src/cli/catalogue.ts';
import { projectRoot, workspace } from '../support/cli.ts';
import { needs } from '../support/needs.ts';
import { startOllama } from '../support/ollama.ts';

const page = (path) => readFileSync(join(projectRoot, path), 'utf8');
const blocks = [...page('README.md').matchAll(/```\w+\n(.*?)```/gs)].map(([, code]) => code);

test("the README's commands do the job on real Ollama", needs('ollama'), async (t) => {
  const ollama = await startOllama();
  t.after(() => ollama.stop());
  const digest = await ollama.create('tiny:v1', { say: ['{"findings":[],"summary":"ok","verdict":"pass"}'] });
  const { run, write } = workspace({ 'src/a.ts': 'export const a = 1;\n' });
  // More threads than cores would take minutes.
  const ours = { 'qwen3:4b': 'tiny:v1', '"$DIGEST"': digest, 4: '1' };
  for (const line of blocks[1].trim().split('\n')) {
    const [command, file] = line.replace(/\s*#.*/, '').split(' > ');
    const args = command
      .split(' ')
      .slice(1)
      .map((word) => ours[word] ?? word);
    if (['models', 'review'].includes(args[0])) args.push('--endpoint', ollama.url);
    const { code, stdout, stderr } = await run(args);
    assert.equal(code, 0, `${line}\n${stderr}`);
    if (file) write(file, stdout);
  }
  assert.equal((await run(['receipt', 'latest'])).json().outcome, 'passed');
});

test("the README's program runs", async () => {
  const { dir } = workspace({ 'main.mjs': blocks[2] });
  mkdirSync(join(dir, 'node_modules'));
  symlinkSync(projectRoot, join(dir, 'node_modules', 'vouchlog'), 'junction');
  const { stdout } = await promisify(execFile)(process.execPath, ['main.mjs'], { cwd: dir });
  assert.match(stdout, /deploy\.approved.*ok: true/s);
});

test('the reference names every command, and only calls that the library has', async () => {
  const rows = page('docs/reference.md')
    .split('| Command |')[1]
    .split('\n')
    .map((line) => line.split('|'));
  const named = (column) =>
    rows.flatMap((row) => [...(row[column] ?? '').matchAll(/`([\w.-]+)/g)].map(([, name]) => name));
  assert.deepEqual(new Set(named(1)), new Set(Object.values(catalogue).flatMap(Object.keys)));
  const library = await import('vouchlog');
  const ledger = await library.openLedger({ location: workspace().ledger });
  for (const name of named(2))
    assert.equal(typeof (library[name] ?? ledger[name.slice('ledger.'.length)]), 'function', name);
  await ledger.close();
});

const anchorsIn = (text) =>
  [...text.toLowerCase().matchAll(/^#+ (.+)/gm)].map(([, title]) => title.replace(/[^\w -]/g, '').replaceAll(' ', '-'));

test('every link between pages leads somewhere', () => {
  const pages = readdirSync(join(projectRoot, 'docs')).filter((name) => name.endsWith('.md'));
  for (const path of ['README.md', ...pages.map((name) => join('docs', name))]) {
    for (const [link, file, anchor] of page(path).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const target = file ? join(dirname(path), file) : path;
      assert.ok(existsSync(join(projectRoot, target)), `${path} has the link ${link}`);
      if (anchor) assert.ok(anchorsIn(page(target)).includes(anchor), `${path} has the link ${link}`);
    }
  }
});
