import { execFile, execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { bundleOf } from '../../src/audit/export/bundle-of.ts';
import { openForRecording } from '../../src/ledger/ledger.ts';
import { openDatabase } from '../../src/ledger/sqlite/database.ts';
import { startScriptedDaemon } from '../../src/ollama/scripted-daemon.ts';
import { review } from '../../src/review/index.ts';
import { launcher, projectRoot, tempDir, workspace } from '../support/cli.ts';
import { authorizationFor } from '../support/runs.ts';

/** A workspace whose default ledger `fill` has written. `made` is what `fill` returned. */
export async function recorded(fill, files = {}) {
  const space = workspace(files);
  const options = { location: space.ledger, home: space.home };
  const write = async (more) => {
    const ledger = await openForRecording(options);
    try {
      return await more(ledger);
    } finally {
      await ledger.close();
    }
  };
  const [made, key] = await write(async (ledger) => [await fill(ledger), (await ledger.view()).control.key.text]);
  /** For someone who has only the public key. */
  const stranger = { env: { VOUCHLOG_HOME: tempDir(), VOUCHLOG_TRUSTED_KEY: key } };
  return { ...space, options, made, key, stranger, record: write };
}

export async function bundleText(ledger, options = {}) {
  let text = '';
  for await (const chunk of (await bundleOf(ledger, options)).chunks) text += chunk;
  return text;
}

export function saved(text, name = 'audit.bundle') {
  const path = join(tempDir(), name);
  writeFileSync(path, text);
  return path;
}

/** Edits a ledger as someone with the file, but not the key, would. */
export function tamper(path, sql) {
  const db = openDatabase(path);
  db.exec(`drop trigger if exists events_no_update; drop trigger if exists events_no_delete; ${sql}`);
  db.close();
}

/** A workspace with `auth.json`, in which `reviewed(options)` runs a real review against the scripted daemon. */
export async function project(t, files, changes = {}) {
  const authorization = authorizationFor(changes);
  const space = await recorded(() => {}, { ...files, 'auth.json': JSON.stringify(authorization) });
  const daemon = await startScriptedDaemon();
  t.after(() => daemon.close());
  const reviewed = (options = {}, conduct = review) =>
    space.record(async (ledger) => {
      const inputs = { authorization, root: space.dir, paths: ['src'], endpoint: daemon.url, ...options };
      return (await conduct(ledger, inputs)).receipt;
    });
  const settings = ['user.name=test', 'user.email=test@example.invalid', 'commit.gpgsign=false'];
  const git = (...args) =>
    execFileSync('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], {
      cwd: space.dir,
      stdio: 'pipe',
    });
  const commit = () => git('add', '-A') && git('commit', '-qm', 'change');
  return { ...space, authorization, daemon, reviewed, git, commit };
}

export const page = (name) => readFileSync(join(projectRoot, 'docs', name), 'utf8');

export const blocksIn = (text, language) =>
  [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, block]) => block);

/** Runs lines from a page in a shell that knows `vouchlog`, and rejects if one fails. */
export async function shell(script, cwd, env = {}) {
  const command = `vouchlog() { "$NODE" "$LAUNCHER" "$@"; }\n${script}`;
  const options = { cwd, env: { ...process.env, NODE: process.execPath, LAUNCHER: launcher, ...env } };
  return (await promisify(execFile)('bash', ['-euc', command], options)).stdout;
}
