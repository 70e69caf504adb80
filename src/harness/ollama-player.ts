import { messageOf } from '../errors.ts';
import { governedCall, observeDaemon, type Reading } from '../inference/governed-call.ts';
import { type Journal, RunStopped } from '../inference/journal.ts';
import { requestsPlanned } from '../inference/plan-facts.ts';
import { prepareRequest } from '../inference/prepare-request.ts';
import { reachDaemon } from '../inference/reach-daemon.ts';
import type { Daemon } from '../ollama/daemon.ts';
import type { Reply } from '../ollama/reply.ts';
import type { TaskName } from '../oracle/judge.ts';
import type { ModelAuthorization } from '../run/authorization.ts';
import { type Refusal, refusal } from '../run/refusal.ts';
import { modelApproval } from '../run/run-state.ts';
import type { Frame } from '../workload/frame.ts';
import { actionFrom } from './action-from.ts';
import type { TaskHandle, View } from './handle.ts';
import type { Player } from './run-episode.ts';
import { screenshot } from './screenshot.ts';
import { promptTokens, type Turn, taskRequest } from './task-prompt.ts';

/** At temperature 0, a model that keeps giving unusable answers is unlikely to recover. */
const MAX_REJECTED_ANSWERS = 3;

interface Setting {
  readonly task: TaskName;
  readonly endpoint: string | undefined;
  readonly signal: AbortSignal | undefined;
}

/** The approved model as the agent: one governed call for each click. */
export function ollamaPlayer(setting: Setting): Player {
  return async (handle, journal) => {
    const daemon = reachDaemon(setting.endpoint);
    if ('code' in daemon) return journal.record([daemon]);
    try {
      await play(handle, journal, daemon, setting);
    } finally {
      daemon.close();
    }
  };
}

async function play(handle: TaskHandle, journal: Journal, daemon: Daemon, { task, signal }: Setting): Promise<void> {
  const approval = modelApproval(journal.state) as ModelAuthorization;
  const sighted =
    approval.disclosure.images && (await observeDaemon(journal, daemon, signal))?.capabilities.includes('vision');
  const history: string[] = [];
  let rejected = 0;

  for (let view = await handle.observe(); !view.done && rejected < MAX_REJECTED_ANSWERS; ) {
    const { frame } = view;
    const image = sighted ? await photograph(journal, view, signal) : undefined;
    const turn = { task, frame, history, screenshot: image };
    const request = prepareRequest(approval, taskRequest(turn));
    const ground = overBudget(approval, turn);
    await journal.record(ground ? [ground] : requestsPlanned([request], image !== undefined));
    const answer = await governedCall(journal, daemon, { request, signal, read: readAnswer });

    const action = actionFrom(answer, { frame: frame.id });
    const result = await handle.click(action);
    history.push(result.accepted ? `You clicked "${nameIn(frame, action)}".` : `Rejected: ${result.message}`);
    if (!result.accepted) rejected++;
    view = result;
  }
}

function overBudget({ budget: { contextTokens, outputTokens } }: ModelAuthorization, turn: Turn): Refusal | null {
  const prompt = promptTokens(turn);
  if (prompt + outputTokens <= contextTokens) return null;
  const parts = `${outputTokens} for the answer and ${prompt} for the prompt${turn.screenshot ? ' with its screenshot' : ''}`;
  const message = `budget.contextTokens is ${contextTokens}, but request ${turn.history.length + 1} needs ${prompt + outputTokens}: ${parts}. Approve more, with room to spare: later prompts are longer.`;
  return refusal('budget-exceeded', 'plan', message);
}

/** Whatever the model finished saying is its action, for the broker to judge. Only a cut-off reply is not. */
function readAnswer({ doneReason, content }: Reply): Reading<string> {
  return doneReason === 'stop'
    ? { value: content }
    : { problem: 'it was cut off; budget.outputTokens may be too small' };
}

function nameIn({ controls }: Frame, accepted: unknown): string | undefined {
  return controls.find(({ id }) => id === (accepted as { control: string }).control)?.name;
}

async function photograph(journal: Journal, view: View, signal: AbortSignal | undefined): Promise<Buffer> {
  try {
    return await screenshot(view, signal);
  } catch (error) {
    journal.detail = messageOf(error);
    const message = 'Chromium took no screenshot for the model. Install it on PATH, or approve a run without images.';
    await journal.record([
      signal?.aborted ? journal.interruption('signal') : refusal('evidence-unsupported', 'evidence', message),
    ]);
    throw new RunStopped();
  }
}
