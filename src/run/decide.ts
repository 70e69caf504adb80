import { idOf, type ModelAuthorization } from './authorization.ts';
import { obstacleToResuming } from './checkpoint.ts';
import { decideEpisode, type EpisodeFact } from './episode.ts';
import type { DataOf, Fact } from './events.ts';
import { exhausted, lapsed, missedDeadline, unfit, unfitImages } from './grounds.ts';
import { type Refusal, refusal } from './refusal.ts';
import { type Circumstances, isReview, milliseconds, modelApproval, type RunState, type Step } from './run-state.ts';

/** A refusal is what an honest runner records in place of the fact. Text says why no honest runner would offer it. */
export type Objection = Refusal | string;

const awaited: Record<Step, string> = {
  authorization: 'the run has no authorization yet',
  plan: 'the controls are not bound yet',
  preflight: 'a matching preflight must come next',
  attempt: 'an attempt must follow its preflight',
  answer: 'an attempt is still open',
  postflight: 'a matching postflight must come next',
  acceptance: 'the reply must be accepted or refused next',
  stop: 'the run must be stopped next',
  resume: 'the run is stopped, and only a resume may follow',
  close: 'only run.closed@1 may follow',
  nothing: 'the run is closed',
};

/** Whether `fact` may come next. The runner asks before each step; verify and replay ask of each stored event. */
export function decide(state: RunState, fact: Fact, now: Circumstances): Objection | null {
  if (state.due && !(fact.type === 'run.refused@1' && fact.data.code === state.due.code)) {
    return `the run had to be refused as ${state.due.code}`;
  }
  if ('spentMs' in fact.data && fact.data.spentMs < state.spentMs) return 'the time spent cannot shrink';

  switch (fact.type) {
    case 'run.opened@1':
      return 'the run is already open';
    case 'authorization.recorded@1':
      return (
        outside(state, 'authorization') ??
        unless(fact.data.id === idOf(fact.data.document), 'the id is not that of the document')
      );
    case 'authorization.rejected@1':
      return outside(state, 'authorization');
    case 'evidence.listed@1':
      return outside(state, 'plan') ?? unless(isReview(state.kind), 'only a review has evidence');
    case 'config.checked@1':
      return outside(state, 'plan') ?? unless(state.kind === 'source-config' && !state.config, 'no check is expected');
    case 'requests.planned@1':
      if (state.kind !== 'task') return outside(state, 'plan');
      return outside(state, 'preflight', 'attempt') ?? decideTaskRequest(state, fact.data);
    case 'review.bound@1':
      return (
        outside(state, 'plan') ??
        unless(state.kind === 'review' || state.config !== null, 'it needs a review, or a checked configuration')
      );
    case 'call.bound@1':
      return (
        outside(state, 'plan') ??
        unless(state.kind === 'gateway' && state.requests.length === 1, 'it needs a gateway run with one request')
      );
    case 'episode.started@1':
    case 'frame.shown@1':
    case 'action.recorded@1':
    case 'episode.ended@1':
    case 'oracle.judged@1':
      return decideTask(state, fact, now);
    case 'run.refused@1':
    case 'run.interrupted@1':
      if (state.episode?.verdict) return 'the run already has its verdict';
      return unless(!['answer', 'resume', 'close', 'nothing'].includes(state.step), awaited[state.step]);
    case 'run.resumed@1':
      return obstacleToResuming(state, now)?.message ?? null;
    case 'run.closed@1':
      return state.episode?.verdict ? outside(state, 'preflight', 'attempt') : outside(state, 'close');
    default: {
      const approval = modelApproval(state);
      return approval ? decideInference(state, approval, fact, now) : 'no model is approved for this run';
    }
  }
}

type InferenceFact = Extract<Fact, { type: `${'weights' | 'identity' | 'daemon' | 'attempt' | 'reply'}.${string}` }>;

function decideInference(
  state: RunState,
  approval: ModelAuthorization,
  fact: InferenceFact,
  now: Circumstances,
): Objection | null {
  switch (fact.type) {
    case 'weights.checked@1':
      return outside(state, 'preflight') ?? unless(state.review?.weights === true, 'no weights check was bound');
    case 'identity.observed@1':
      return fact.data.stage === 'preflight' ? outside(state, 'preflight', 'attempt') : outside(state, 'postflight');
    case 'daemon.observed@1':
      return outside(state, 'attempt');
    case 'attempt.started@1':
      return (
        outside(state, 'attempt') ??
        faultInAttempt(state, approval, fact.data) ??
        lapsed(state, now) ??
        unfitImages(state, approval) ??
        exhausted(state, approval, fact.data.spentMs)
      );
    case 'attempt.ended@1':
      return outside(state, 'answer') ?? faultInEnding(fact.data);
    case 'reply.accepted@1':
      return outside(state, 'acceptance') ?? decideReply(state, approval, fact.data);
  }
}

function faultInAttempt(
  state: RunState,
  { execution, budget }: ModelAuthorization,
  { request, sha256, options }: DataOf<'attempt.started@1'>,
): string | null {
  if (!state.session.daemon) return 'the daemon was not observed';
  if (state.review?.weights && !state.session.weightsVerified) return 'the weights were not checked';
  if (request !== state.accepted) return `request ${state.accepted} is next`;
  if (sha256 !== state.requests[request]?.sha256) return 'its hash is not that of the planned request';
  const within = (value: number, limit: number): boolean => value >= 1 && value <= limit;
  const approved =
    options.num_gpu === 0 &&
    options.num_thread === execution.threads &&
    within(options.num_ctx, budget.contextTokens) &&
    within(options.num_predict, budget.outputTokens);
  return unless(approved, 'its options are not the approved ones');
}

function faultInEnding({ result, status, reply, completion }: DataOf<'attempt.ended@1'>): string | null {
  const coherent =
    result === 'answered'
      ? status !== null && reply !== null && completion !== 'not-sent'
      : status === null && reply === null && completion !== 'confirmed';
  return unless(coherent, 'its status, reply and completion do not fit its result');
}

function decideReply(
  state: RunState,
  { lifecycle }: ModelAuthorization,
  { request, assessment, spentMs }: DataOf<'reply.accepted@1'>,
): Objection | null {
  if (request !== state.accepted) return `request ${state.accepted} was answered`;
  if (state.ending?.completion !== 'confirmed') return 'the daemon did not finish the reply';
  if (isReview(state.kind) !== (assessment !== null)) return 'a reply has an assessment in a review, and only there';
  if (assessment && assessment.verdict !== 'inconclusive') {
    const blocked = assessment.findings.blocking > 0;
    if (blocked !== (assessment.verdict === 'fail')) return 'its findings do not earn its verdict';
  }
  const inTime =
    spentMs <= milliseconds(lifecycle.totalSeconds) &&
    spentMs - (state.attempt?.spentMs ?? 0) <= milliseconds(lifecycle.requestSeconds);
  return inTime ? null : missedDeadline(lifecycle, spentMs, 'postflight');
}

function decideTaskRequest(state: RunState, { requests }: DataOf<'requests.planned@1'>): string | null {
  const mayAsk = modelApproval(state) !== null && !state.episode?.verdict;
  return unless(mayAsk && requests.length === 1 && state.accepted === state.requests.length, 'no request is expected');
}

function decideTask(state: RunState, fact: EpisodeFact, now: Circumstances): Objection | null {
  const grant = state.authorization?.document.task;
  if (state.kind !== 'task' || !grant) return 'only an authorized task has an episode';
  const misplaced = fact.type === 'episode.started@1' ? outside(state, 'plan') : outside(state, 'preflight', 'attempt');
  if (misplaced) return misplaced;

  if (fact.type === 'episode.started@1') {
    const { task, agent } = fact.data;
    const ground = grant.names.includes(task)
      ? (unfit(state, agent === 'ollama') ?? lapsed(state, now))
      : refusal('task-not-approved', 'authorization', `The task ${task} is not in task.names of the authorization.`);
    if (ground) return ground;
  } else if (fact.type === 'action.recorded@1' && state.episode && !state.episode.verdict) {
    if (modelApproval(state) && state.episode.actions.length >= state.accepted) return 'no accepted reply chose it';
    const ground = lapsed(state, now);
    if (ground) return ground;
  }
  return decideEpisode(state.episode, fact, grant) ?? null;
}

function outside({ step }: RunState, expected: Step, alternative?: Step): string | null {
  return step === expected || step === alternative ? null : awaited[step];
}

function unless(holds: boolean, objection: string): string | null {
  return holds ? null : objection;
}
