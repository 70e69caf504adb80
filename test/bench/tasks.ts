// Reference episodes through `vouchlog task run`, start-up, baselines and fsync included, and then through `verify`.
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { taskNames } from '../../src/oracle/judge.ts';
import { workspace } from '../support/cli.ts';
import { taskAuthorization } from '../support/tasks.ts';

const suites = [...taskNames.map((task) => ({ task, episodes: 1000 })), { task: 'end-task', episodes: 10_000 }];

export async function benchTasks() {
  const rows = [];
  for (const { task, episodes } of suites) {
    const { run } = workspace({ 'auth.json': JSON.stringify(taskAuthorization()) });
    const perSecond = async (args) => {
      const start = performance.now();
      assert.equal((await run(args)).code, 0);
      return Math.round((1000 * episodes) / (performance.now() - start));
    };
    const flags = ['--auth', 'auth.json', '--task', task, '--seeds', `1..${episodes}`, '--agent', 'reference'];
    const recordedPerSecond = await perSecond(['task', 'run', ...flags]);
    rows.push({ task, episodes, recordedPerSecond, verifiedPerSecond: await perSecond(['verify']) });
  }
  return rows;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.table(await benchTasks());
