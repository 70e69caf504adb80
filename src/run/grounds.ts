// The grounds on which a run must be refused. Each function gives the refusal, or null if there is none.
import { approvesModel, type ModelAuthorization } from './authorization.ts';
import type { DataOf, Observation } from './events.ts';
import { type Refusal, type RefusalCode, refusal, type Stage } from './refusal.ts';
import { type Circumstances, milliseconds, type RunState } from './run-state.ts';

const OLDEST_DAEMON_MINOR = 18;
const RETRIED_STATUSES = [429, 502, 503, 504];

export function lapsed({ authorization }: RunState, { time, isRevoked }: Circumstances): Refusal | null {
  if (!authorization) return null;
  const { expiresAt } = authorization.document;
  if (isRevoked(authorization.id)) {
    const message = `The authorization ${authorization.id} has been revoked. Ask for a new one.`;
    return refusal('authorization-revoked', 'authorization', message);
  }
  if (Date.parse(time) < Date.parse(expiresAt)) return null;
  return refusal(
    'authorization-expired',
    'authorization',
    `The authorization expired at ${expiresAt}. Ask for a new one.`,
  );
}

/** The authorization is well formed, but not for this kind of run. */
export function unfit({ authorization, kind }: RunState, needsModel: boolean): Refusal | null {
  const document = authorization?.document;
  const lacks = (fields: string): Refusal =>
    refusal('authorization-invalid', 'authorization', `This ${kind} run needs an authorization with ${fields}.`);
  if (kind === 'task' && !document?.task) return lacks('task.names and task.maxSteps');
  if (!needsModel) return null;
  if (!document || !approvesModel(document)) return lacks('model, execution, budget, lifecycle and disclosure');
  if (!/[:-]cloud$/i.test(document.model.tag)) return null;
  const message = `Ollama would forward ${document.model.tag} off this machine. Approve a local model.`;
  return refusal('model-not-local', 'authorization', message);
}

export function wrongIdentity(state: RunState, { model }: ModelAuthorization, seen: Observation): Refusal | null {
  // Once the approved model has been seen, any other answer means that it changed under the run.
  const refuse = (code: RefusalCode, message: string): Refusal =>
    refusal(state.identityMatched ? 'identity-changed' : code, seen.stage, message);
  switch (seen.status) {
    case 'unavailable':
      return refusal('identity-unavailable', seen.stage, `Cannot tell which model ${model.tag} is. ${seen.cause}`);
    case 'missing':
      return refuse('identity-missing', `The daemon has no model ${model.tag}. "vouchlog models" lists what it has.`);
    case 'ambiguous':
      return refuse('identity-ambiguous', `More than one model answers to ${model.tag}. Remove or rename the others.`);
    case 'not-local':
      return refuse('model-not-local', `The daemon would forward ${model.tag} off this machine.`);
  }
  if (seen.digest !== model.digest || seen.tag.toLowerCase() !== model.tag.toLowerCase()) {
    const message = `The daemon has ${seen.tag} at digest ${seen.digest}, but the approval is for ${model.tag} at ${model.digest}. Restore that model, or ask for a new approval.`;
    return refuse('identity-mismatch', message);
  }
  const { modifiedAt } = state.session;
  if (modifiedAt === null || modifiedAt === seen.modifiedAt) return null;
  const message = `${model.tag} was rewritten during the run (modified ${modifiedAt}, then ${seen.modifiedAt}), so another model may have answered.`;
  return refuse('identity-changed', message);
}

/** Older daemons ignore `truncate`, `shift` and `:local` without a word. */
export function isSupportedVersion(version: string): boolean {
  const [, major, minor] = /^v?(\d+)\.(\d+)\.\d/.exec(version) ?? [];
  return Number(major) > 0 || Number(minor) >= OLDEST_DAEMON_MINOR;
}

export function unfitDaemon(
  { model, budget }: ModelAuthorization,
  daemon: DataOf<'daemon.observed@1'>,
): Refusal | null {
  if (!isSupportedVersion(daemon.version)) {
    const message = `The daemon is Ollama ${daemon.version}, which can cut a prompt or forward it silently. Upgrade to 0.${OLDEST_DAEMON_MINOR}.0 or later.`;
    return refusal('daemon-unsupported', 'preflight', message);
  }
  if (daemon.contextLength !== null && daemon.contextLength < budget.contextTokens) {
    const message = `budget.contextTokens is ${budget.contextTokens}, but ${model.tag} holds at most ${daemon.contextLength} tokens. Approve a budget that fits.`;
    return refusal('budget-exceeded', 'preflight', message);
  }
  if (!daemon.resident?.some(({ digest, size, sizeVram }) => digest === model.digest && sizeVram > size / 2))
    return null;
  const message = `Another client has ${model.tag} loaded on the GPU, and a CPU request would unload it. Try again when it is idle.`;
  return refusal('model-in-use', 'preflight', message);
}

export function unfitImages({ images, session }: RunState, { model, disclosure }: ModelAuthorization): Refusal | null {
  if (!images) return null;
  if (!disclosure.images) {
    return refusal('evidence-not-approved', 'evidence', 'The request holds an image, but disclosure.images is false.');
  }
  if (!session.daemon || session.daemon.capabilities.includes('vision')) return null;
  return refusal(
    'model-lacks-vision',
    'preflight',
    `${model.tag} has no vision, and would ignore the images silently.`,
  );
}

/** What is left of the budget cannot finish the plan. */
export function exhausted(state: RunState, { lifecycle }: ModelAuthorization, spentMs: number): Refusal | null {
  const needed = state.attempts + state.requests.length - state.accepted;
  if (needed > lifecycle.maxRequests) {
    const message = `The run needs ${needed} attempts (${state.attempts} made so far), but lifecycle.maxRequests is ${lifecycle.maxRequests}.`;
    return refusal('budget-exceeded', 'plan', message);
  }
  return spentMs < milliseconds(lifecycle.totalSeconds) ? null : missedDeadline(lifecycle, spentMs, 'preflight');
}

export function missedDeadline(lifecycle: ModelAuthorization['lifecycle'], spentMs: number, stage: Stage): Refusal {
  const limit = spentMs >= milliseconds(lifecycle.totalSeconds) ? 'totalSeconds' : 'requestSeconds';
  const subject = limit === 'totalSeconds' ? 'run' : 'request';
  return refusal('deadline-exceeded', stage, `The ${subject} used up lifecycle.${limit} (${lifecycle[limit]} s).`);
}

export function isRetried({
  result,
  status,
  released,
}: Pick<DataOf<'attempt.ended@1'>, 'result' | 'status' | 'released'>): boolean {
  return !released && (result === 'connection-failed' || RETRIED_STATUSES.includes(status ?? 0));
}

export function failedTransport({ kind, retries }: RunState, { status }: DataOf<'attempt.ended@1'>): Refusal {
  // Our own bodies are otherwise fixed, so a 400 is the overflow that `truncate: false` asks for.
  if (status === 400 && kind !== 'gateway') {
    const message = `The daemon answered HTTP 400, as it does when a prompt and the model's own template do not fit budget.contextTokens.`;
    return refusal('budget-exceeded', 'transport', message);
  }
  const what = status === null ? 'The connection to the daemon failed' : `The daemon answered HTTP ${status}`;
  return refusal('transport-failed', 'transport', `${what}${retries > 0 ? ` on attempt ${retries + 1}` : ''}.`);
}
