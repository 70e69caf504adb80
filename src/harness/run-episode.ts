import { VouchlogError } from '../errors.ts';
import { Journal } from '../inference/journal.ts';
import type { Recorder } from '../ledger/recorder.ts';
import { ORACLE_VERSION, type OracleVerdict, type TaskName, taskNames } from '../oracle/judge.ts';
import type { EpisodeData } from '../run/episode-events.ts';
import type { TaskGrant } from '../run/episode-state.ts';
import { type Outcome, outcomeOf } from '../run/outcome.ts';
import type { AuthorizationInput, ParsedAuthorization } from '../run/parse-authorization.ts';
import type { Refusal } from '../run/refusal.ts';
import { WORKLOAD_VERSION } from '../workload/draws.ts';
import { type Workload, workload } from '../workload/workload.ts';
import { Broker, frameShown } from './broker.ts';
import type { TaskHandle } from './handle.ts';
import { PROMPT_VERSION } from './task-prompt.ts';

export interface TaskOptions {
  readonly authorization: AuthorizationInput;
  readonly task: TaskName;
  readonly labels?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal;
}

export interface EpisodePlan extends Pick<EpisodeData<'episode.started@1'>, 'task' | 'seed' | 'agent' | 'suite'> {
  readonly authorization: ParsedAuthorization;
  readonly labels?: TaskOptions['labels'];
}

export interface EpisodeResult {
  readonly run: string;
  readonly seed: string;
  readonly outcome: Outcome;
  readonly oracle: OracleVerdict | null;
  readonly refusal: Refusal | null;
  /** More about a refusal than the ledger may hold. */
  readonly detail: string | undefined;
}

/** An agent, or the product's own code that serves one. Only the governed call needs the journal. */
export type Player = (handle: TaskHandle, journal: Journal) => Promise<void>;

export function requireTask(task: string): void {
  if (!taskNames.some((name) => name === task))
    throw new VouchlogError('invalid-input', `There is no task "${task}". The tasks are ${taskNames.join(', ')}.`);
}

/** One run, from its authorization to its close. The player is not called if the run is refused at its start. */
export async function runEpisode(
  recorder: Recorder,
  { authorization, labels, ...start }: EpisodePlan,
  play: Player,
  firstScene: Workload = workload,
): Promise<EpisodeResult> {
  requireTask(start.task);
  const scene = firstScene(start.task, start.seed);
  const promptVersion = start.agent === 'ollama' ? PROMPT_VERSION : null;
  const data = { ...start, workloadVersion: WORKLOAD_VERSION, oracleVersion: ORACLE_VERSION, promptVersion };
  const entries = [{ type: 'episode.started@1', data } as const, frameShown(scene)];
  const journal = await Journal.open(recorder, { kind: 'task', labels, authorization, entries });

  await journal.conduct(async () => {
    const broker = new Broker(journal, journal.state.authorization?.document.task as TaskGrant, scene);
    await broker.begin();
    try {
      await play(broker.handle, journal);
    } catch (error) {
      await broker.dismiss();
      // An episode that has ended keeps its verdict, whatever the agent does afterwards.
      if (journal.state.episode?.verdict) await broker.close();
      throw error;
    }
    await broker.dismiss();
    await broker.close();
  });

  const { run, state, detail } = journal;
  const oracle = state.episode?.verdict ?? null;
  return { run, seed: start.seed, outcome: outcomeOf(state), oracle, refusal: state.refusal, detail };
}
