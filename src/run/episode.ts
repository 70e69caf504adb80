import { JUDGED_WORKLOAD_VERSION, ORACLE_VERSION } from '../oracle/judge.ts';
import { canonicalJson } from '../proof/canonical-json.ts';
import type { EpisodeData, EpisodeFact } from './episode-events.ts';
import {
  actionId,
  dueEnd,
  type Episode,
  judgeEpisode,
  MAX_REJECTED_ACTIONS,
  rejectedCount,
  rejectionOf,
  type TaskGrant,
} from './episode-state.ts';

export { type EpisodeFact, episodeEvents } from './episode-events.ts';
export type { Episode } from './episode-state.ts';

/** Why this fact may not come next, or undefined if it may. */
export function decideEpisode(episode: Episode | null, fact: EpisodeFact, grant: TaskGrant): string | undefined {
  if (fact.type === 'episode.started@1') return episode ? 'the episode has already started' : decideStart(fact.data);
  if (!episode) return 'the episode has not started';

  const frameDue = episode.frames.length === episode.clicks.length;
  if (fact.type === 'frame.shown@1') return frameDue ? undefined : 'no accepted action led to this frame';
  if (frameDue) return 'a frame must be shown first';

  const verdictDue = episode.ended !== null && episode.verdict === null;
  if (fact.type === 'oracle.judged@1') {
    if (!verdictDue) return episode.verdict ? 'the episode is already judged' : 'the episode has not ended';
    const earned = canonicalJson(judgeEpisode(episode).verdict);
    return canonicalJson(fact.data) === earned ? undefined : `the recorded frames and actions earn ${earned}`;
  }
  if (verdictDue) return 'the verdict must follow the end of the episode';

  const terminal = episode.frames.at(-1)?.terminal === true;
  const end = dueEnd(terminal, episode.clicks.length, rejectedCount(episode), grant);
  if (fact.type === 'episode.ended@1') {
    if (episode.ended) return 'the episode has already ended';
    const reason = end ?? 'agent-left';
    return fact.data.reason === reason ? undefined : `the episode can only end here as ${reason}`;
  }
  if (end && !episode.ended) return `the episode must end here (${end})`;
  return decideAction(episode, fact.data);
}

function decideStart(start: EpisodeData<'episode.started@1'>): string | undefined {
  const { agent, promptVersion, workloadVersion, oracleVersion } = start;
  if ((agent === 'ollama') !== (promptVersion !== null)) return 'the ollama agent has a prompt version, and no other';
  if (workloadVersion === JUDGED_WORKLOAD_VERSION && oracleVersion === ORACLE_VERSION) return undefined;
  return `workload version ${workloadVersion} with oracle version ${oracleVersion} is not known to this release`;
}

function decideAction(episode: Episode, action: EpisodeData<'action.recorded@1'>): string | undefined {
  if (episode.ended === 'agent-left') return 'the agent has left';
  const cause = rejectionOf(episode, action);
  if (action.accepted) {
    if (cause) return `the action was accepted, but should have been rejected (${cause})`;
    return action.id === actionId(action.frame, action.control) ? undefined : 'the id is not that of this action';
  }
  if (rejectedCount(episode) >= MAX_REJECTED_ACTIONS) return `more than ${MAX_REJECTED_ACTIONS} rejected actions`;
  if (action.cause === 'malformed' || action.cause === cause) return undefined;
  return `the action was rejected as ${action.cause}, but was ${cause ?? 'acceptable'}`;
}

/** Takes a fact that `decideEpisode` allowed, and changes the episode in place. */
export function evolveEpisode(episode: Episode | null, fact: EpisodeFact): Episode {
  if (fact.type === 'episode.started@1')
    return { start: fact.data, frames: [], actions: [], clicks: [], ended: null, verdict: null };
  if (!episode) throw new Error(`${fact.type} came before episode.started@1`);
  switch (fact.type) {
    case 'frame.shown@1':
      episode.frames.push(fact.data);
      break;
    case 'action.recorded@1':
      episode.actions.push(fact.data);
      if (fact.data.accepted) episode.clicks.push(fact.data);
      break;
    case 'episode.ended@1':
      episode.ended = fact.data.reason;
      break;
    case 'oracle.judged@1':
      episode.verdict = fact.data;
  }
  return episode;
}

/** Null before the verdict. A wrong claim or a detour is reported, but only the end state decides. */
export function episodeOutcome({ verdict }: Pick<Episode, 'verdict'>): 'passed' | 'failed' | 'invalid' | null {
  if (!verdict) return null;
  if (!verdict.workloadValid) return 'invalid';
  return verdict.taskCompleted ? 'passed' : 'failed';
}
