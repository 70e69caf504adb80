// Plain words for `show`, `replay` and the explorer. They may hold other people's text, so escape them on the way out.
import type { DataOf, Fact, Observation } from './events.ts';
import type { Receipt } from './receipt-schema.ts';

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

function short(hash: string): string {
  return hash.slice(0, 12);
}

/** One sentence for an event that the rulebook has accepted. Requests are numbered from 1. */
export function narrate(event: { readonly type: string; readonly data: unknown }): string {
  const { type, data } = event as Fact;
  switch (type) {
    case 'run.opened@1':
      return `Opened a ${data.kind} run.`;
    case 'authorization.recorded@1':
      return `Authorization ${short(data.id)}, approved by ${data.document.approvedBy} until ${data.document.expiresAt}.`;
    case 'authorization.rejected@1':
      return `A file of ${counted(data.bytes, 'byte')} (${short(data.sha256)}) was not a valid authorization.`;
    case 'evidence.listed@1': {
      const omitted = Object.entries(data.omitted).map(([reason, count]) => `${count} ${reason}`);
      return `Listed ${counted(data.files.length, 'file')} as evidence${omitted.length > 0 ? `; left out ${omitted.join(', ')}` : ''}.`;
    }
    case 'config.checked@1':
      return `Checked the configuration against its schema: ${counted(data.errors, 'error')}.`;
    case 'requests.planned@1':
      return `Planned ${counted(data.requests.length, 'request')}${data.images ? ', with images' : ''}.`;
    case 'review.bound@1':
      return `Bound the controls, with prompt version ${data.prompt}${data.diff ? `, to the change ${short(data.diff.base)}..${short(data.diff.head)}` : ''}.`;
    case 'call.bound@1':
      return `A client called ${data.route}${data.dropped.length > 0 ? `; dropped ${data.dropped.join(', ')}` : ''}.`;
    case 'weights.checked@1':
      return data.mismatch ?? `The model's ${counted(data.bytes, 'byte')} on disk match the approved digest.`;
    case 'identity.observed@1':
      return `${data.stage === 'preflight' ? 'Preflight' : 'Postflight'}: ${observed(data)}`;
    case 'daemon.observed@1': {
      const resident = data.resident ? data.resident.map(({ tag }) => tag).join(', ') || 'none' : 'not observed';
      return `The daemon is Ollama ${data.version}. Models already loaded: ${resident}.`;
    }
    case 'attempt.started@1':
      return `Request ${data.request + 1}: sending ${counted(data.bytes, 'byte')} (${short(data.sha256)}) with num_gpu ${data.options.num_gpu} and num_thread ${data.options.num_thread}.`;
    case 'attempt.ended@1':
      return `${ended(data)}; completion ${data.completion}${data.released ? '; text had been streamed to the client' : ''}.`;
    case 'reply.accepted@1':
      return `Accepted the reply to request ${data.request + 1}${data.assessment ? `: ${data.assessment.verdict}, ${tally(data.assessment.findings)}` : ''}.`;
    case 'episode.started@1':
      return `Started the task ${data.task} with seed ${data.seed}, for the agent ${data.agent}.`;
    case 'frame.shown@1':
      return `Showed ${data.terminal ? 'the last ' : ''}frame ${short(data.frame.id)} of ${data.frame.window}.`;
    case 'action.recorded@1':
      return data.accepted ? `The agent clicked ${data.control}.` : `Rejected an action: ${data.cause}.`;
    case 'episode.ended@1':
      return `The episode ended: ${data.reason}.`;
    case 'oracle.judged@1':
      return data.workloadValid
        ? `The oracle found the task ${data.taskCompleted ? '' : 'not '}completed, the actions ${data.actionsCorrect ? 'right' : 'not all right'}, and ${claims(data.stateCorrect)}.`
        : 'The oracle found the workload faulty.';
    case 'run.refused@1':
      return `Refused as ${data.code}. ${data.message}`;
    case 'run.interrupted@1':
      return `Interrupted (${data.cause}).`;
    case 'run.resumed@1':
      return 'Resumed with the same controls.';
    case 'run.closed@1':
      return 'Closed.';
  }
}

export function tally({ blocking, warning, info }: NonNullable<Receipt['assessment']>['findings']): string {
  return `${blocking} blocking, ${warning} warning, ${info} info`;
}

function claims(stateCorrect: boolean | null): string {
  if (stateCorrect === null) return 'no claim to check';
  return `its reading of the screen ${stateCorrect ? 'right' : 'wrong'}`;
}

function observed(seen: Observation): string {
  switch (seen.status) {
    case 'found':
      return `${seen.tag} is ${short(seen.digest)}${seen.residency ? `; residency ${seen.residency}` : ''}.`;
    case 'missing':
      return 'the daemon has no such model.';
    case 'ambiguous':
      return 'more than one model has that name.';
    case 'not-local':
      return 'the model is not local.';
    case 'unavailable':
      return `no identity. ${seen.cause}`;
  }
}

function ended({ result, status }: DataOf<'attempt.ended@1'>): string {
  return {
    answered: `The daemon answered HTTP ${status}`,
    'connection-failed': 'The connection failed',
    deadline: 'The deadline passed',
    aborted: 'The attempt was abandoned',
    oversized: 'The reply was too large',
  }[result];
}

/** What this receipt does not prove. */
export function limitsOf({ kind, model, authorization, requests, assessment, gateway }: Receipt): string[] {
  const limits: [applies: unknown, text: string][] = [
    [authorization, 'The approver is whoever the authorization names; vouchlog does not check who wrote it.'],
    [true, 'Times come from the clock of the machine that wrote them.'],
    [model.before, 'The identity is what a trusted local daemon reported just before and after each request.'],
    [model.before && model.weights === 'not-checked', 'The weights on disk were not hashed.'],
    [model.before, 'CPU options were requested, not enforced. Residency is what the daemon reported.'],
    [assessment, "The verdict is the model's opinion. It does not show that the code is right."],
    [
      requests.some(({ serverCompletion }) => serverCompletion === 'unconfirmed'),
      'An attempt was cut off, so the daemon may have gone on working on it.',
    ],
    [gateway?.releasedBeforePostflight, 'Text was streamed to the client before the postflight.'],
    [kind === 'gateway', 'Calls that bypass the gateway are not seen.'],
  ];
  return limits.filter(([applies]) => applies).map(([, text]) => text);
}
