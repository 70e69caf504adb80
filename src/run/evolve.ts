import type { ModelAuthorization } from './authorization.ts';
import { canBeResumedAfter, spentWithOpenAttempt } from './checkpoint.ts';
import { evolveEpisode } from './episode.ts';
import type { Assessment, DataOf, Fact, Observation } from './events.ts';
import {
  exhausted,
  failedTransport,
  isRetried,
  lapsed,
  missedDeadline,
  unfit,
  unfitDaemon,
  unfitImages,
  wrongIdentity,
} from './grounds.ts';
import { refusal } from './refusal.ts';
import { type Circumstances, modelApproval, newSession, type RunState, type Stop } from './run-state.ts';

const interruptions = {
  signal: 'The run was interrupted.',
  disconnect: 'The client went away.',
  error: 'The run was stopped by an error in its own process.',
};

/** Applies a fact that `decide` allowed. It changes `state` in place, so that folding a run takes linear time. */
export function evolve(state: RunState, fact: Fact, now: Circumstances): void {
  state.version++;
  if ('spentMs' in fact.data) state.spentMs = fact.data.spentMs;

  switch (fact.type) {
    case 'authorization.recorded@1':
      state.authorization = fact.data;
      state.step = 'plan';
      state.due = lapsed(state, now) ?? unfit(state, state.kind !== 'task');
      break;
    case 'authorization.rejected@1':
      state.step = 'stop';
      break;
    case 'episode.started@1':
    case 'frame.shown@1':
    case 'action.recorded@1':
    case 'episode.ended@1':
    case 'oracle.judged@1':
      state.episode = evolveEpisode(state.episode, fact);
      state.step = 'preflight';
      break;
    case 'run.refused@1': {
      const { spentMs: _, ...refused } = fact.data;
      state.refusal = refused;
      state.due = null;
      state.step = canBeResumedAfter(state, refused.code) ? 'resume' : 'close';
      break;
    }
    case 'run.interrupted@1':
      addStop(state, { code: 'interrupted', stage: null, message: interruptions[fact.data.cause] });
      state.step = canBeResumedAfter(state, 'interrupted') ? 'resume' : 'close';
      break;
    case 'run.resumed@1':
      resume(state, fact.data);
      break;
    case 'run.closed@1':
      state.endedAt = now.time;
      state.step = 'nothing';
      break;
    default: {
      const approval = modelApproval(state);
      if (approval) evolveModelRun(state, approval, fact);
    }
  }
}

function evolveModelRun(state: RunState, approval: ModelAuthorization, fact: Fact): void {
  const retain = (sha256: string): void => {
    if (approval.disclosure.retain === 'content') state.retained.push({ sha256, version: state.version });
  };
  switch (fact.type) {
    case 'evidence.listed@1':
      state.files ??= [];
      for (const file of fact.data.files) {
        state.files.push(file);
        retain(file.sha256);
      }
      for (const [reason, count] of Object.entries(fact.data.omitted)) {
        state.omitted[reason] = (state.omitted[reason] ?? 0) + count;
      }
      break;
    case 'config.checked@1':
      state.config = fact.data;
      retain(fact.data.schema);
      retain(fact.data.candidate);
      break;
    case 'requests.planned@1':
      for (const sha256 of fact.data.requests)
        state.requests.push({ sha256, attempts: 0, serverCompletion: 'not-sent' });
      state.images ||= fact.data.images;
      state.due = unfitImages(state, approval);
      break;
    case 'review.bound@1':
      state.review = fact.data;
      state.step = state.config?.errors ? 'close' : 'preflight';
      if (state.step === 'close') break;
      state.due =
        state.files?.length && state.requests.length
          ? exhausted(state, approval, 0)
          : refusal('evidence-empty', 'evidence', 'There is nothing to review.');
      break;
    case 'call.bound@1':
      state.call = fact.data;
      state.step = 'preflight';
      break;
    case 'weights.checked@1': {
      const { mismatch } = fact.data;
      state.session.weightsVerified = mismatch === null;
      state.weights = mismatch === null ? 'verified' : 'mismatch';
      state.due = mismatch === null ? null : refusal('identity-mismatch', 'weights', mismatch);
      break;
    }
    case 'identity.observed@1':
      observeIdentity(state, approval, fact.data);
      break;
    case 'daemon.observed@1':
      state.session.daemon = fact.data;
      state.due = unfitDaemon(approval, fact.data) ?? unfitImages(state, approval);
      break;
    case 'attempt.started@1':
      startAttempt(state, fact.data);
      retain(fact.data.sha256);
      break;
    case 'attempt.ended@1':
      endAttempt(state, approval, fact.data);
      if (fact.data.reply) retain(fact.data.reply.sha256);
      break;
    case 'reply.accepted@1':
      state.assessment = combined(state.assessment, fact.data.assessment);
      state.accepted++;
      state.retries = 0;
      state.step = state.kind !== 'task' && state.accepted === state.requests.length ? 'close' : 'preflight';
      break;
  }
}

function observeIdentity(state: RunState, approval: ModelAuthorization, seen: Observation): void {
  state.due = wrongIdentity(state, approval, seen);
  const model = seen.status === 'found' ? { tag: seen.tag, digest: seen.digest } : null;
  if (state.attempts === 0 && !state.identityMatched) state.before = model;
  else if (seen.stage === 'postflight' || state.due) state.after = model;
  if (state.due || seen.status !== 'found') return;

  state.identityMatched = true;
  state.session.modifiedAt = seen.modifiedAt;
  state.step = seen.stage === 'preflight' ? 'attempt' : 'acceptance';
  if (seen.stage === 'preflight') return;
  // One sighting on the GPU is worth reporting, whatever came before or after.
  if (state.residency !== 'gpu' && seen.residency && seen.residency !== 'not-observed')
    state.residency = seen.residency;
  if (state.ending && state.ending.status !== 200) state.due = failedTransport(state, state.ending);
}

function startAttempt(state: RunState, attempt: DataOf<'attempt.started@1'>): void {
  const request = state.requests[attempt.request];
  if (request) {
    state.earlierCompletion = request.serverCompletion;
    request.attempts++;
    request.serverCompletion = 'unconfirmed';
  }
  state.attempt = attempt;
  state.ending = null;
  state.after = null;
  state.attempts++;
  state.step = 'answer';
}

function endAttempt(state: RunState, { lifecycle }: ModelAuthorization, ending: DataOf<'attempt.ended@1'>): void {
  const request = state.requests[state.accepted];
  // An attempt that never left does not undo an earlier one that may have arrived.
  if (request)
    request.serverCompletion = ending.completion === 'not-sent' ? state.earlierCompletion : ending.completion;
  state.ending = ending;
  state.step = 'stop';
  if (isRetried(ending) && state.retries < lifecycle.maxRetries) {
    state.retries++;
    state.step = 'preflight';
  } else if (ending.result === 'answered' && !isRetried(ending)) {
    state.step = 'postflight';
  } else if (ending.result === 'deadline') {
    state.due = missedDeadline(lifecycle, ending.spentMs, 'transport');
  } else if (ending.result === 'oversized') {
    state.due = refusal('reply-invalid', 'reply', 'The reply is larger than the limit on replies.');
  } else if (ending.result !== 'aborted') {
    state.due = failedTransport(state, ending);
  }
}

function resume(state: RunState, { owner }: DataOf<'run.resumed@1'>): void {
  if (state.refusal) addStop(state, state.refusal);
  else if (state.step !== 'resume') {
    addStop(state, { code: 'crashed', stage: null, message: 'The process ended without stopping the run.' });
  }
  state.spentMs = spentWithOpenAttempt(state);
  state.owner = owner;
  state.refusal = null;
  state.retries = 0;
  state.session = newSession();
  state.step = 'preflight';
}

function addStop(state: RunState, { code, stage, message }: Omit<Stop, 'unconfirmedRequest'>): void {
  const cutOff = state.requests[state.accepted]?.serverCompletion === 'unconfirmed';
  state.stops.push({ code, stage, message, unconfirmedRequest: cutOff ? state.accepted : null });
}

/** Any fail fails, all passes pass, and anything else is inconclusive. */
function combined(earlier: Assessment | null, next: Assessment | null): Assessment | null {
  if (!earlier || !next) return next;
  const verdicts = [earlier.verdict, next.verdict];
  return {
    verdict: verdicts.includes('fail') ? 'fail' : verdicts.includes('inconclusive') ? 'inconclusive' : 'pass',
    findings: {
      blocking: earlier.findings.blocking + next.findings.blocking,
      warning: earlier.findings.warning + next.findings.warning,
      info: earlier.findings.info + next.findings.info,
    },
  };
}
