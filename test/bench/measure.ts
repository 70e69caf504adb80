import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { launcher } from '../support/cli.ts';

// Node reads these certificates at every start, which would flatter each ratio to a bare `node`.
delete process.env.NODE_EXTRA_CA_CERTS;

export const FULL = { rounds: 5, roundMs: 1500, read: 100_000, events: 1_000_000, runs: 100_000, files: 10_000 };
export const QUICK: Sizes = { rounds: 1, roundMs: 300, read: 2000, events: 10_000, runs: 1000, files: 100 };
export type Sizes = typeof FULL;

export type Figures = Record<string, number>;

export const mapValues = <A, B>(object: Record<string, A>, map: (value: A, name: string) => B) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, map(value, name)]));

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The median of each measurement. They take turns, starting one later each round, after a round to warm up. */
export async function interleaved(rounds: number, measures: Record<string, () => Promise<number>>): Promise<Figures> {
  const names = Object.keys(measures);
  const samples = mapValues(measures, (): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const turn of names.keys()) {
      const name = names[(turn + round) % names.length];
      const sample = await measures[name]();
      if (round > 0) samples[name].push(sample);
    }
  }
  return mapValues(samples, median);
}

/** Per second. Each step resolves to how much it did, and is repeated, beside the others, until the time is up. */
export async function rate(ms: number, ...steps: (() => number | Promise<number>)[]) {
  const start = performance.now();
  let done = 0;
  await Promise.all(
    steps.map(async (step) => {
      do {
        const amount = await step();
        done += amount;
      } while (performance.now() - start < ms);
    }),
  );
  return (done * 1000) / (performance.now() - start);
}

/** Runs Node as a whole process, which must succeed. Resolves to its milliseconds, and to what it wrote to fd 3. */
async function node(args: string[], cwd?: string) {
  const start = performance.now();
  const child = spawn(process.execPath, args, { cwd, stdio: ['ignore', 'ignore', 'pipe', 'pipe'] });
  const [[code], stderr, report] = await Promise.all([
    once(child, 'close'),
    text(child.stderr),
    text(child.stdio[3] as never),
  ]);
  assert.equal(code, 0, `node ${args.join(' ')}\n${stderr}`);
  return { ms: performance.now() - start, report };
}

export const commandMs = async (args: string[], cwd?: string) => (await node([launcher, ...args], cwd)).ms;

const TIME_CHILD = `const { spawnSync } = require('node:child_process');
const start = performance.now();
const { status } = spawnSync(process.execPath, process.argv.slice(1), { stdio: ['ignore', 'pipe', 2] });
require('node:fs').writeSync(3, String(performance.now() - start));
process.exitCode = status ?? 1;`;

/** For a short process. A small one starts it, because forking the large benchmark takes half as long as a bare Node. */
export async function startupMs(args: string[]) {
  return Number((await node(['--eval', TIME_CHILD, '--', ...args])).report);
}

// On Linux, maxRSS starts at the size of the process that forked, which here is the far larger benchmark.
const REPORT_PEAK = `import { readFileSync, writeSync } from 'node:fs';
process.on('exit', () => writeSync(3, process.platform === 'linux'
  ? /VmHWM:\\s*(\\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]
  : String(process.resourceUsage().maxRSS)));`;

/** The peak resident memory of a command, threads included, in MB. */
export async function peakMb(args: string[]) {
  const { report } = await node([
    '--import',
    `data:text/javascript,${encodeURIComponent(REPORT_PEAK)}`,
    launcher,
    ...args,
  ]);
  assert.match(report, /^\d+$/);
  return (Number(report) * 1024) / 1e6;
}
