import type { Readable, Writable } from 'node:stream';
import type { Recorder } from '../ledger/recorder.ts';
import { parseAuthorization } from '../run/parse-authorization.ts';
import { type EpisodePlan, type EpisodeResult, runEpisode, type TaskOptions } from './run-episode.ts';
import { parseSeed, randomSeed, type Seed } from './seeds.ts';

export interface SingleEpisodeOptions extends TaskOptions {
  /** Default: 128 random bits, which an agent cannot guess. */
  readonly seed?: Seed;
}

export interface ServeOptions extends SingleEpisodeOptions {
  /** Default: this process's standard input and output. */
  readonly input?: Readable;
  readonly output?: Writable;
}

export function singleEpisode(options: SingleEpisodeOptions, agent: EpisodePlan['agent']): EpisodePlan {
  const { task, labels } = options;
  const seed = options.seed === undefined ? randomSeed() : parseSeed(options.seed);
  return { authorization: parseAuthorization(options.authorization), task, labels, seed, agent, suite: null };
}

/**
 * One episode for an outside agent, over MCP. It resolves when the client has left or `signal` has fired: to null,
 * with nothing recorded, if the client only asked which protocol versions the server speaks.
 */
export async function serveTask(ledger: Recorder, options: ServeOptions): Promise<EpisodeResult | null> {
  const plan = singleEpisode(options, 'mcp');
  const { input = process.stdin, output = process.stdout, signal } = options;
  const { connectMcp } = await import('./mcp-connection.ts');
  const connection = connectMcp(input, output, signal);
  try {
    return (await connection.onlyProbed) ? null : await runEpisode(ledger, plan, connection.serve);
  } finally {
    await connection.close();
  }
}
