// Installs the committed HEAD as a user would, with the node and npm on PATH, and uses it. It needs the npm registry and
// may compile better-sqlite3, so it is not part of `npm test`: run `npm run test:install`.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { before, describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { SCRIPTED_DIGEST, SCRIPTED_TAG, startScriptedDaemon } from '../../src/ollama/scripted-daemon.ts';
import { projectRoot, tempDir, workspace } from '../support/cli.ts';

// `npm run` puts the checkout's own tools on PATH, and its folder in the environment.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_config_(local_)?prefix$/.test(name)),
);

async function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  const options = { cwd, env, maxBuffer: 2 ** 26, shell: process.platform === 'win32' };
  const { stdout } = await promisify(execFile)(program, args, options).catch((error) =>
    assert.fail(`${error.message}\n${error.stdout}`),
  );
  return stdout;
}

const clone = join(tempDir(), 'vouchlog');
before(() => run(projectRoot, 'git', 'clone', '--quiet', '.', clone));

const sources = {
  'npm pack': async () => {
    await run(clone, 'npm', 'ci', '--ignore-scripts');
    return join(clone, (await run(clone, 'npm', 'pack', '--silent')).trim());
  },
  'a git URL': async () => `git+${pathToFileURL(clone)}`,
};

const program = `
import { type Receipt, openLedger, readReceipt, runTask, VouchlogError } from 'vouchlog';

const ledger = await openLedger({ location: 'library.db' });
await ledger.append('deploy/42', [{ type: 'deploy.approved', data: { by: 'ops' } }], { expectedVersion: 0 });
const authorization = {
  schema: 'vouchlog/authorization@1',
  approvedBy: 'release-engineering',
  expiresAt: '2099-01-01T00:00:00Z',
  task: { names: ['end-task'], maxSteps: 8 },
};
await runTask(ledger, { authorization, task: 'end-task', seeds: '1', agent: 'reference' });
const receipt: Receipt = await readReceipt(ledger, 'latest');
// @ts-expect-error The types are real, not "any".
receipt.outcome === 'approved';
const conflict = await ledger.append('deploy/42', [{ type: 'again', data: null }], { expectedVersion: 0 }).catch((error) => error);
const { ok } = await ledger.verify();
await ledger.close();
console.log(receipt.outcome, conflict instanceof VouchlogError && conflict.code, ok);
`;

for (const [name, source] of Object.entries(sources)) {
  describe(`from ${name}, on Node ${process.version}`, () => {
    const { dir, write } = workspace({
      'package.json': JSON.stringify({ private: true, type: 'module', allowScripts: { 'better-sqlite3': true } }),
      'src/a.ts': 'export const a = 1;\n',
      'program.ts': program,
    });
    const installed = join(dir, 'node_modules', 'vouchlog');
    const vouchlog = (...args: string[]) => run(dir, join(dir, 'node_modules', '.bin', 'vouchlog'), ...args);
    before(async () => run(dir, 'npm', 'install', await source()));

    test('the package holds the program, its types, schemas and manual, and no source, test or machine path', () => {
      const files = (readdirSync(installed, { recursive: true }) as string[]).filter(
        (path) => !path.startsWith('node_modules') && statSync(join(installed, path)).isFile(),
      );
      const tops = new Set(files.map((path) => path.split(sep)[0]));
      for (const top of ['README.md', 'bin', 'dist', 'docs', 'ledger-schemas']) assert.ok(tops.has(top), top);
      for (const top of ['src', 'test', 'migrations']) assert.ok(!tops.has(top), top);
      for (const path of files) assert.ok(!readFileSync(join(installed, path)).includes(clone), path);
    });

    test('the demo runs', async () => assert.match(await vouchlog('demo'), /passed/));

    test('a review passes, and its bundle verifies and becomes a report', async (t) => {
      const daemon = await startScriptedDaemon();
      t.after(() => daemon.close());
      const model = ['--model', SCRIPTED_TAG, '--digest', SCRIPTED_DIGEST, '--threads', '1'];
      write('auth.json', await vouchlog('authorize', ...model, '--by', 'release-engineering', '--include', 'src/**'));
      const receipt = await vouchlog('review', '--auth', 'auth.json', '--endpoint', daemon.url, '--json', 'src');
      assert.equal(JSON.parse(receipt).outcome, 'passed');
      await vouchlog('export', '--format', 'bundle', '--out', 'audit.bundle');
      assert.equal(JSON.parse(await vouchlog('verify', '--bundle', 'audit.bundle', '--json')).ok, true);
      await vouchlog('report', '--out', 'report.html');
      assert.match(readFileSync(join(dir, 'report.html'), 'utf8'), /<script/);
    });

    test('a typed import compiles without skipLibCheck, and runs', async () => {
      const tsc = join(projectRoot, 'node_modules', '.bin', 'tsc');
      await run(dir, 'npm', 'install', '--save-dev', `@types/node@${process.versions.node.split('.')[0]}`);
      await run(
        dir,
        tsc,
        '--strict',
        '--module',
        'nodenext',
        '--target',
        'es2022',
        '--lib',
        'es2022',
        '--types',
        'node',
        'program.ts',
      );
      assert.equal(await run(dir, 'node', 'program.js'), 'passed version-conflict true\n');
    });
  });
}
