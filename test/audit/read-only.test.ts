import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { promisify } from 'node:util';
import { backup } from '../../src/audit/verify/index.ts';
import { projectRoot } from '../support/cli.ts';
import { eventually } from '../support/explorer.ts';
import { bundleText, project } from './support.ts';

// Permissions do not bind root, so under root the commands run as nobody, from a copy that nobody may read.
const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};
const base = mkdtempSync(join(tmpdir(), 'vouchlog-auditor-'));
const [media, desk, installed] = ['media', 'desk', 'installed'].map((name) => join(base, name));
after(() => {
  chmodSync(media, 0o700);
  rmSync(base, { recursive: true });
});
const native = [
  'better-sqlite3/package.json',
  'better-sqlite3/lib',
  'better-sqlite3/build/Release/better_sqlite3.node',
  'bindings',
  'file-uri-to-path',
];
for (const path of ['package.json', 'bin', 'dist', ...native.map((name) => `node_modules/${name}`)])
  cpSync(join(projectRoot, path), join(installed, path), { recursive: true, dereference: true });

const space = await project({ after }, { 'src/a.ts': 'a' });
const { run } = await space.reviewed();
for (const folder of [media, desk]) mkdirSync(folder);
await space.record(async (ledger) => {
  await backup(ledger, { file: join(media, 'backup.db') });
  space.write('audit.bundle', await bundleText(ledger));
});
for (const name of ['src', 'auth.json', 'audit.bundle'])
  cpSync(join(space.dir, name), join(media, name), { recursive: true });
for (const name of ['backup.db', 'audit.bundle']) chmodSync(join(media, name), 0o444);
chmodSync(base, 0o755);
chmodSync(desk, 0o777);
chmodSync(media, 0o555);

const state = () => [readdirSync(media), readFileSync(join(media, 'backup.db'))];
const before = state();

function vouchlog(location, args) {
  const env = { HOME: join(media, 'no-home'), VOUCHLOG_LEDGER: location, VOUCHLOG_TRUSTED_KEY: space.key };
  return promisify(execFile)(process.execPath, [join(installed, 'bin/vouchlog.js'), ...args], {
    ...user,
    cwd: media,
    env,
  });
}

const commands = [
  [['verify'], /^Verified/],
  [['runs'], / passed /],
  [['runs', '--sample', '1', '--seed', 'x'], / passed /],
  [['show', 'latest'], /Closed\./],
  [['events', run], /run.closed@1/],
  [['receipt', run], /"outcome": "passed"/],
  [['diff', run, 'latest'], /No control differs/],
  [['query', 'select path from evidence order by sha256'], /src\/a.ts/],
  [['replay', run, '--root', '.'], /Rebuilt 1 request/],
  [['assert', '--auth', 'auth.json', '--covers', 'src'], /holds for 1 run/],
  [['prove', '3'], /^c2sp.org\/tlog-proof/],
  [['seal'], /\ncontrol 0\n/],
  [['key'], /\+[0-9a-f]{8}\+/],
  [['report', '--out', join(desk, 'report.html')], /Wrote 1 run/],
  [['export', run, '--out', join(desk, 'run.bundle'), '--json'], /"selection": "whole"/],
  [['export', '--format', 'leaves', '--out', join(desk, 'leaves'), '--json'], /"format": "leaves"/],
];

describe('as a user who is not root, in a read-only folder', {
  concurrency: 2,
  skip: process.platform === 'win32',
}, () => {
  test('that user really cannot write there', async () => {
    await assert.rejects(vouchlog('backup.db', ['export', '--out', 'here']), { code: 2, stderr: /EACCES/ });
  });
  for (const [args, expected] of commands) {
    test(`${args.slice(0, 2).join(' ').replace(run, 'RUN')} reads a backup, and gives the same from a bundle`, async () => {
      const { stdout } = await vouchlog('backup.db', args);
      assert.match(stdout, expected);
      assert.ok((await vouchlog('audit.bundle', args)).stdout.startsWith(stdout));
      assert.deepEqual(state(), before);
    });
  }
  for (const location of ['backup.db', 'audit.bundle']) {
    test(`ui verifies ${location} and shows its run`, async (t) => {
      const serving = vouchlog(location, ['ui', '--json']);
      t.after(() => serving.child.kill('SIGKILL'));
      const { url } = JSON.parse(await Promise.race([once(serving.child.stdout, 'data'), serving]));
      const ask = async (path) => (await (await fetch(url + path)).json()).value;
      await eventually(async () => (await ask('verification')).state === 'verified', 'the verification');
      assert.equal((await ask(`run?reference=${run}`)).receipt.outcome, 'passed');
      serving.child.kill('SIGINT');
      await serving;
      assert.deepEqual(state(), before);
    });
  }
  test('checkpoint answers that a closed run cannot be resumed', async () => {
    await assert.rejects(vouchlog('backup.db', ['checkpoint', run, '--json']), { code: 1, stdout: /"valid": false/ });
  });
});
