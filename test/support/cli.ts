import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));
export const launcher = join(projectRoot, 'bin', 'vouchlog.js');

// Importing this file cuts a test process off from the developer's own ledger and keys.
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'vouchlog-test-')));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
for (const name of ['VOUCHLOG_LEDGER', 'VOUCHLOG_SIGNING_KEY', 'VOUCHLOG_TRUSTED_KEY', 'GITHUB_STEP_SUMMARY']) {
  delete process.env[name];
}
process.env.VOUCHLOG_HOME = join(scratch, 'home');

export const tempDir = () => mkdtempSync(join(scratch, 'dir-'));

/** A working folder holding `files`, with its own key folder beside it, and the built CLI to run in it. */
export function workspace(files: Record<string, string | Uint8Array> = {}) {
  const base = tempDir();
  const dir = join(base, 'work');
  const home = join(base, 'home');
  const write = (path: string, data: string | Uint8Array) => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), data);
  };
  mkdirSync(dir);
  for (const [path, data] of Object.entries(files)) write(path, data);

  /** Starts the CLI; `done` resolves when it has exited. Without `input`, standard input stays open. */
  const start = (args: string[], { env = {}, input = undefined as string | Uint8Array | undefined } = {}) => {
    const child = spawn(process.execPath, [launcher, ...args], {
      cwd: dir,
      env: { ...process.env, VOUCHLOG_HOME: home, ...env },
    });
    const seen = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        seen[name] += text;
      });
    }
    child.stdin.on('error', () => {});
    if (input !== undefined) child.stdin.end(input);
    const done = new Promise<any>((resolve) =>
      child.on('close', (code, signal) => resolve({ code, signal, ...seen, json: () => JSON.parse(seen.stdout) })),
    );
    return { child, seen, done };
  };
  const run = (args: string[], options = {}) => start(args, { input: '', ...options }).done;
  return { dir, home, ledger: join(dir, '.vouchlog', 'ledger.db'), write, start, run };
}
