import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { openLedger } from '../../src/audit/open-ledger.ts';
import { launcher } from '../support/cli.ts';

export const soak = Boolean(process.env.VOUCHLOG_SOAK);
const seed = Number(process.env.VOUCHLOG_SEED ?? 1);

/** The same values for the same seed: `quick` of them, or `long` in a soak. */
export const draws = <T>(arbitrary: fc.Arbitrary<T>, quick: number, long: number) =>
  fc.sample(fc.noBias(arbitrary), { seed, numRuns: soak ? long : quick });

/** Runs a bash script in a workspace, where `vouchlog` is the built CLI. `prefix` is a command that starts bash. */
export function startScript({ dir, home }, script: string, { prefix = [] as string[], env = {} } = {}) {
  const [program, ...args] = [...prefix, 'bash', '-c', `vouchlog() { "$NODE" "$LAUNCHER" "$@"; }\n${script}`];
  const child = spawn(program, args, {
    cwd: dir,
    env: { ...process.env, NODE: process.execPath, LAUNCHER: launcher, VOUCHLOG_HOME: home, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const done = Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]).then(
    ([[code], stdout, stderr]) => ({ code, stdout, stderr }),
  );
  return { child, done };
}

/** A command ended with one of these exit codes, without a stack trace, and said this. */
export function assertEnded({ code, stdout, stderr }, codes: number | number[], said?: RegExp) {
  const shown = `exit ${code}\n${stderr.slice(0, 2000)}\n${stdout.slice(0, 1000)}`;
  assert.ok([codes].flat().includes(code), shown);
  assert.doesNotMatch(stderr, /^\s+at .*:\d+|unexpected error/m, shown);
  if (said) assert.ok(said.test(stderr) || said.test(stdout), `${said} is not in ${shown}`);
}

export async function reading({ ledger: location, home }, read) {
  const ledger = await openLedger({ location, home, readOnly: true });
  try {
    return await read(ledger);
  } finally {
    await ledger.close();
  }
}

export const assertSound = (space) =>
  reading(space, async (ledger) => assert.deepEqual((await ledger.verify()).problems, []));

/** The script of a command that serves on a free port, for `urlOf`. */
export const serving = (command: string) => `exec "$NODE" "$LAUNCHER" 2>&1 ${command} --listen 127.0.0.1:0`;

/** The URL of a started server, which ends with the test. */
export function urlOf(t, { child, done }: ReturnType<typeof startScript>): Promise<string> {
  t.after(() => child.kill('SIGKILL'));
  return new Promise((resolve, reject) => {
    child.stdout.on('data', (said) => /http:\S+:\d+/.test(said) && resolve(/http:\S+:\d+/.exec(said)[0]));
    done.then(({ stdout }) => reject(new Error(stdout)));
  });
}
