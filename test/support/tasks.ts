import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openLedger } from '../../src/audit/open-ledger.ts';
import { runEpisode } from '../../src/harness/run-episode.ts';
import { loadRun } from '../../src/ledger/load-run.ts';
import { taskNames } from '../../src/oracle/judge.ts';
import { parseAuthorization } from '../../src/run/parse-authorization.ts';
import { projectRoot, tempDir } from './cli.ts';

export const LARGEST_SEED = String(2n ** 128n - 1n);

export const taskAuthorization = (task = {}, changes = {}) => ({
  schema: 'vouchlog/authorization@1',
  approvedBy: 'release-engineering',
  expiresAt: '2099-01-01T00:00:00Z',
  task: { names: taskNames, maxSteps: 8, ...task },
  ...changes,
});

export const named = (frame, name: string) => frame.controls.find((control) => control.name === name);

/** The click on the control of this name. */
export const on = (frame, name: string) => ({ frame: frame.id, control: named(frame, name).id });

/** A new ledger that closes with the test. */
export async function taskLedger(t) {
  const location = join(tempDir(), 'ledger.db');
  const ledger = await openLedger({ location });
  t.after(() => ledger.close());
  const load = async (run = 'latest') => loadRun(await ledger.view(), run);
  /** Records one episode, and reads it back through the seal and the rules. */
  const play = async (
    agent,
    { task = 'end-task', seed = '0', authorization = taskAuthorization(), workload }: any = {},
  ) => {
    const plan = {
      task,
      seed,
      agent: 'custom',
      suite: null,
      authorization: parseAuthorization(authorization),
    } as const;
    return load((await runEpisode(ledger, plan, agent, workload)).run);
  };
  return { ledger, location, load, play };
}

export const taskSpec = readFileSync(join(projectRoot, 'docs', 'task-spec.md'), 'utf8');

export const goldenVectors = [
  ...taskSpec.matchAll(/^\| `([a-z-]+)` \| (\d+) \| ([c\d ]+) \| `([\da-f]{64})` \|/gm),
].map(([, task, seed, clicks, last]) => ({ task, seed, clicks: clicks.split(' '), last }));
