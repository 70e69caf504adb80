import { VouchlogError } from '../errors.ts';
import { requireLabels } from '../inference/journal.ts';
import { newId } from '../ledger/new-id.ts';
import type { Recorder } from '../ledger/recorder.ts';
import type { SuitePlan } from '../run/episode-suite.ts';
import { parseAuthorization } from '../run/parse-authorization.ts';
import type { Agent } from './handle.ts';
import { ollamaPlayer } from './ollama-player.ts';
import { agentOf, policies } from './policies.ts';
import { type EpisodeResult, type Player, requireTask, runEpisode, type TaskOptions } from './run-episode.ts';
import { countSeeds, eachSeed, parseSeeds, type Seed } from './seeds.ts';
import { baselinesOf } from './statistics.ts';
import { type SuiteSummary, SuiteTally } from './suite-tally.ts';

export const agentNames = ['ollama', 'reference', 'idle', 'random'] as const;

/** The scripted agents wait on nothing but the ledger, so many episodes can share each commit. */
const SCRIPTED_AT_ONCE = 64;

export interface SuiteOptions extends TaskOptions {
  /** Such as `'1..20'`, `'1..5,9'` or `[1, 2, 3]`. */
  readonly seeds: Seed | readonly Seed[];
  /** A built-in agent, or a function that plays one episode. */
  readonly agent: (typeof agentNames)[number] | Agent;
  /** The daemon of the `ollama` agent, at a literal loopback address. Default: http://127.0.0.1:11434. */
  readonly endpoint?: string;
  /** Called as each run closes. */
  readonly onRun?: (result: EpisodeResult) => void;
}

/** Records the plan, then one run for each seed. Once `signal` fires, no further run starts. */
export async function runTask(ledger: Recorder, options: SuiteOptions): Promise<SuiteSummary> {
  const { task, labels = {}, signal } = options;
  requireTask(task);
  requireLabels(labels);
  const player = playerOf(options);
  const authorization = parseAuthorization(options.authorization);
  const seeds = parseSeeds(options.seeds);
  const agent = typeof options.agent === 'function' ? 'custom' : options.agent;
  const plan: SuitePlan = { task, agent, seeds, planned: countSeeds(seeds) };
  const suite = newId();
  await ledger.record(`suite/${suite}`, 0, () => ({ events: [{ type: 'suite.planned@1', data: plan }] }));

  const tally = new SuiteTally(suite, plan);
  const waiting = eachSeed(seeds);
  let started = 0;
  // Leaving the loop by an error ends the shared iterator, so the other workers stop after their present run.
  const work = async (): Promise<void> => {
    for (const seed of waiting) {
      if (signal?.aborted) return;
      const place = started++;
      const result = await runEpisode(ledger, { authorization, labels, task, seed, agent, suite }, player);
      tally.add(place, result);
      options.onRun?.(result);
    }
  };
  const workers = Array.from({ length: agent in policies ? SCRIPTED_AT_ONCE : 1 }, work);
  await Promise.allSettled(workers);
  await Promise.all(workers);

  const grant = authorization.valid ? authorization.document.task : undefined;
  return tally.summary(grant?.names.includes(task) ? baselinesOf(task, seeds, grant.maxSteps) : null);
}

function playerOf({ agent, task, endpoint, signal }: SuiteOptions): Player {
  // Wrapped, so that the journal is not handed on as a second argument.
  if (typeof agent === 'function') return (handle) => agent(handle);
  if (!agentNames.includes(agent))
    throw new VouchlogError('invalid-input', `There is no agent "${agent}". The agents are ${agentNames.join(', ')}.`);
  return agent === 'ollama' ? ollamaPlayer({ task, endpoint, signal }) : agentOf(policies[agent]);
}
