import { type Command, Option } from 'commander';
import { readInput } from '../../files.ts';
import { playTask } from '../../harness/play-task.ts';
import type { EpisodeResult, TaskOptions } from '../../harness/run-episode.ts';
import { agentNames, runTask } from '../../harness/run-task.ts';
import { parseSeed, parseSeeds } from '../../harness/seeds.ts';
import { serveTask } from '../../harness/serve-task.ts';
import { requireLabels } from '../../inference/journal.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { parseListen } from '../../loopback-server.ts';
import { type TaskName, taskNames } from '../../oracle/judge.ts';
import {
  endpointOption,
  type JsonFlag,
  jsonOption,
  type LabelFlag,
  type LedgerFlags,
  labelOption,
  withExamples,
  withLedger,
} from '../options.ts';
import { inline, note, print, printJson } from '../output.ts';
import { stoppedExitCode, stopSignal } from '../stop-signal.ts';
import { suiteText } from '../suite-text.ts';
import { withRecording } from '../with-ledger.ts';

interface TaskFlags extends LedgerFlags, LabelFlag {
  readonly auth: string;
  readonly task: TaskName;
}

interface RunFlags extends TaskFlags, JsonFlag {
  readonly seeds: string;
  readonly agent: (typeof agentNames)[number];
  readonly endpoint: string;
}

interface ServeFlags extends TaskFlags {
  readonly seed?: string;
}

interface PlayFlags extends ServeFlags, JsonFlag {
  readonly listen: string;
}

export function define(command: Command): void {
  const subcommand = (name: string, summary: string): Command =>
    withLedger(command.command(name).description(summary))
      .requiredOption('--auth <file>', 'an authorization that names the task')
      .addOption(new Option('--task <name>', 'the task').choices(taskNames).makeOptionMandatory())
      .addOption(labelOption());
  const seedOption = (): Option =>
    new Option('--seed <n>', 'a whole number of up to 128 bits (default: random)').argParser(parseSeed);

  withExamples(
    subcommand('run', 'Have an agent play one episode for each seed')
      .requiredOption('--seeds <seeds>', 'such as 7, 1..20 or 1..5,9')
      .addOption(new Option('--agent <agent>', 'who plays').choices(agentNames).makeOptionMandatory())
      .addOption(endpointOption())
      .addOption(jsonOption()),
    'vouchlog task run --auth tasks.json --task end-task --seeds 1..20 --agent reference',
    'vouchlog task run --auth model.json --task settings --seeds 1..100 --agent ollama --json',
  ).action(run);
  withExamples(
    subcommand('serve', 'Offer one episode to an outside agent, as an MCP server on stdio').addOption(seedOption()),
    'vouchlog task serve --auth /path/to/tasks.json --task end-task --ledger /path/to/ledger.db',
  ).action(serve);
  withExamples(
    subcommand('play', 'Offer one episode as a page on loopback')
      .addOption(seedOption())
      .option('--listen <address>', 'a loopback address and port; port 0 takes a free one', '127.0.0.1:0')
      .addOption(jsonOption()),
    'vouchlog task play --auth tasks.json --task settings',
  ).action(play);
  withExamples(
    command,
    'vouchlog authorize --task end-task --by release-engineering > tasks.json',
    'vouchlog task run --auth tasks.json --task end-task --seeds 1..20 --agent reference',
    'vouchlog task play --auth tasks.json --task end-task',
  );
}

/** Reads and checks the inputs first, so that wrong usage creates no ledger. */
async function recording<T>(
  flags: TaskFlags,
  signal: AbortSignal,
  use: (ledger: Ledger, options: TaskOptions) => Promise<T>,
): Promise<T> {
  const { task, label: labels = {} } = flags;
  requireLabels(labels);
  const authorization = await readInput(flags.auth, 'authorization');
  return withRecording(flags, (ledger) => use(ledger, { authorization, task, labels, signal }));
}

async function run(flags: RunFlags): Promise<void> {
  const { seeds, agent, endpoint } = flags;
  parseSeeds(seeds);
  const onRun = agent === 'ollama' ? progress : undefined;
  const signal = stopSignal();
  const summary = await recording(flags, signal, (ledger, options) =>
    runTask(ledger, { ...options, seeds, agent, endpoint, onRun }),
  );
  for (const refusal of summary.refusals) noteRefusal(refusal, refusal.detail);
  await (flags.json ? printJson(summary) : print(suiteText(summary)));
  const { passed, refused, incomplete } = summary.outcomes;
  if (signal.aborted && incomplete + summary.notStarted > 0) process.exitCode = stoppedExitCode(signal);
  else if (passed < summary.planned) process.exitCode = refused > 0 ? 3 : 1;
}

function progress({ seed, outcome, run }: EpisodeResult): void {
  note(`seed ${seed}: ${outcome} (run ${run})`);
}

async function serve(flags: ServeFlags): Promise<void> {
  if (process.stdin.isTTY)
    note('This command speaks MCP, so an MCP client should start it. To click by hand, use "task play".');
  leave(await recording(flags, stopSignal(), (ledger, options) => serveTask(ledger, { ...options, seed: flags.seed })));
}

async function play(flags: PlayFlags): Promise<void> {
  const { seed, listen } = flags;
  parseListen(listen);
  const onListening = (url: string): void => {
    void (flags.json ? printJson({ url }) : print(url));
    note('Open that address in a browser. Afterwards, "vouchlog receipt latest" has the verdict. Ctrl+C gives up.');
  };
  leave(
    await recording(flags, stopSignal(), (ledger, options) =>
      playTask(ledger, { ...options, seed, listen, onListening }),
    ),
  );
}

/** The agent may see this process's output and exit code, so neither depends on the verdict. */
function leave(result: EpisodeResult | null): void {
  if (!result?.refusal) return;
  noteRefusal(result.refusal, result.detail);
  process.exitCode = 3;
}

function noteRefusal({ code, message }: { code: string; message: string }, detail: string | undefined): void {
  note(`Refused (${code}): ${inline(message)}${detail ? `\n${inline(detail)}` : ''}`);
}
