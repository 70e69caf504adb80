import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { startScriptedDaemon } from '../../src/ollama/scripted-daemon.ts';
import { launcher, tempDir, workspace } from '../support/cli.ts';
import { authorizationFor } from '../support/runs.ts';
import { newFile, OURS, peer, RAW, rawSqlite, scanAndParse, vouchlog } from './contenders.ts';
import { type Fixture, ledgerOfEvents, ledgerOfRuns, RUNS_OF_1000_EVENTS } from './fixtures.ts';
import { commandMs, interleaved, peakMb, rate, type Sizes, startupMs } from './measure.ts';
import { count, type Row, ratio, under } from './table.ts';
import { fill } from './workload.ts';

const SCAN = 'raw scan-and-parse';

/** The raw scan reads the very file that is verified. */
async function verifyRates({ file }: Fixture, rounds: number, more = {}) {
  const ledger = await vouchlog(file, { readOnly: true });
  const db = new Database(file, { readonly: true });
  try {
    const measures = { [OURS]: () => rate(0, ledger.verify), [SCAN]: () => rate(0, () => scanAndParse(db)) };
    return await interleaved(rounds, { ...measures, ...more });
  } finally {
    db.close();
    await ledger.close();
  }
}

export async function* verify({ events, rounds }: Sizes): AsyncGenerator<Row> {
  // Its audit of all the events would take minutes a round, and is no faster on more.
  const hypercore = await fill(await (await peer('hypercore'))(tempDir()), events / 10);
  const name = `Hypercore (on ${count(events / 10)})`;
  const figures = await verifyRates(await ledgerOfEvents(events), rounds, { [name]: () => rate(0, hypercore.verify) });
  await hypercore.close();
  const checks = [ratio(figures, name, { min: 25 }), ratio(figures, SCAN, { min: 0.5 })];
  yield { work: `Full \`verify\` of ${count(events)} application events`, unit: 'events/s', figures, checks };
}

export async function* verifyRuns({ runs, rounds }: Sizes): AsyncGenerator<Row> {
  const figures = await verifyRates(await ledgerOfRuns(runs), rounds);
  const checks = [ratio(figures, SCAN, { min: 0.25 })];
  yield { work: `Full \`verify\` of ${count(runs)} runs`, unit: 'events/s', figures, checks };
}

/** Gives a command a path to write to, and removes what it wrote. */
async function writing(measure: (out: string) => Promise<number>) {
  const dir = tempDir();
  return measure(join(dir, 'out')).finally(() => rmSync(dir, { recursive: true }));
}

const passes = {
  verify: () => ['verify'],
  export: (out) => ['export', '--format', 'bundle', '--out', out],
  rebuild: () => ['rebuild'],
  copy: (out) => ['copy', '--to', out],
};

export async function* memory({ events, runs }: Sizes): AsyncGenerator<Row> {
  for (const [what, ledgerOf, size] of [
    ['application events', ledgerOfEvents, events],
    ['events of runs', ledgerOfRuns, runs],
  ] as const) {
    const [large, small] = [await ledgerOf(size), await ledgerOf(size / 10)];
    for (const [command, argsFor] of Object.entries(passes)) {
      const peakOn = ({ file }: Fixture) => writing((out) => peakMb([...argsFor(out), '--ledger', file]));
      const tenth = `its peak at ${count(small.events)}`;
      const figures = { [OURS]: await peakOn(large), [tenth]: await peakOn(small) };
      const checks = [under(figures[OURS], 300, 'MB'), ratio(figures, tenth, { max: 1.5 })];
      yield { work: `Peak memory of \`${command}\`, ${count(large.events)} ${what}`, unit: 'MB', figures, checks };
    }
  }
}

export async function* startup({ runs, rounds }: Sizes): AsyncGenerator<Row> {
  const bare = 'bare `node`';
  for (const { file, events, run } of [await ledgerOfRuns(RUNS_OF_1000_EVENTS), await ledgerOfRuns(runs)]) {
    for (const [shown, args] of [
      ['`receipt RUN`', ['receipt', run]],
      ['`assert RUN`', ['assert', run]],
      ['A page of `runs`', ['runs']],
    ] as const) {
      const figures = await interleaved(5 * rounds, {
        [OURS]: () => startupMs([launcher, ...args, '--ledger', file]),
        [bare]: () => startupMs(['--eval', '0']),
      });
      const checks = [ratio(figures, bare, { max: 3 })];
      yield { work: `${shown} as a process, ${count(events)} events`, unit: 'ms', figures, checks };
    }
  }
}

export async function* disk({ events }: Sizes): AsyncGenerator<Row> {
  const raw = newFile();
  (await fill(rawSqlite(raw), events)).close();
  const figures = { [OURS]: statSync((await ledgerOfEvents(events)).file).size / 1e6, [RAW]: statSync(raw).size / 1e6 };
  rmSync(raw);
  const checks = [ratio(figures, RAW, { max: 1.2 })];
  yield { work: `Disk for ${count(events)} application events`, unit: 'MB', figures, checks };
}

async function reviewMs(files: number) {
  const daemon = await startScriptedDaemon({ answer: '{"findings":[],"summary":"ok","verdict":"pass"}' });
  const space = workspace({ 'auth.json': JSON.stringify(authorizationFor({ lifecycle: { maxRequests: 1000 } })) });
  for (let n = 0; n < files; n++) space.write(`src/${n % 100}/module-${n}.ts`, `export const n = ${n};\n`.repeat(5));
  return commandMs(['review', '--auth', 'auth.json', '--endpoint', daemon.url, 'src'], space.dir).finally(daemon.close);
}

/** The other commands, once each, at two sizes: no time may grow faster than the job. */
export async function* commands({ runs, files }: Sizes): AsyncGenerator<Row> {
  const row = async (work: string, size: number, timeAt: (size: number) => Promise<number>): Promise<Row> => {
    const tenth = `its time at ${count(size / 10)}`;
    const figures = { [OURS]: await timeAt(size), [tenth]: await timeAt(size / 10) };
    return { work, unit: 'ms', figures, checks: [ratio(figures, tenth)] };
  };
  yield await row(`\`review\` of ${count(files)} files`, files, reviewMs);
  for (const line of [
    'show RUN',
    'replay RUN',
    'receipt latest',
    'prove 50',
    'events --format jsonl',
    'runs --all --format jsonl',
    'assert --outcome passed',
    'query "select sum(blocking) from verdicts"',
    'export --format bundle --out OUT',
    'report --out OUT.html',
    'backup OUT',
    'copy --to OUT',
    'rebuild',
  ]) {
    yield await row(`\`${line}\`, ${count(runs / 10)} runs`, runs / 10, async (size) => {
      const { file, run } = await ledgerOfRuns(size);
      const argsFor = (out) =>
        line.match(/(?<=").+(?=")|[^ "]+/g).map((word) => word.replace('RUN', run).replace('OUT', out));
      return writing((out) => commandMs([...argsFor(out), '--ledger', file]));
    });
  }
  yield await row(`\`verify --bundle\`, ${count(runs / 10)} runs`, runs / 10, (size) =>
    writing(async (out) => {
      await commandMs([...passes.export(out), '--ledger', (await ledgerOfRuns(size)).file]);
      return commandMs(['verify', '--bundle', out]);
    }),
  );
}
