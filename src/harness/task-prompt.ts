import * as z from 'zod';
import { REPEATABLE, type RequestDraft } from '../inference/prepare-request.ts';
import type { TaskName } from '../oracle/judge.ts';
import type { Claim } from '../oracle/model.ts';
import type { Json } from '../proof/canonical-json.ts';
import { claimSchema } from '../run/episode-events.ts';
import type { Frame } from '../workload/frame.ts';

/** Pass rates compare only under one prompt, so any change to the bytes of a request needs a new version. */
export const PROMPT_VERSION = 1;

/** For the roles and turn markers that the model's template adds. */
const TEMPLATE_TOKENS = 128;
/** Vision models spend up to one token on each square of 28 pixels, and 1024 by 768 has 37 by 28 of them. */
const SCREENSHOT_TOKENS = 37 * 28;

const BRIEFING = `You operate a Windows 11 application by clicking, one click in each turn.
You are given the screen as JSON: its window, an instruction, and its controls. Only an enabled control can be clicked.
A row is followed by its cells. A value of true means that the control is selected or switched on.
Answer with one JSON object. "control" is the id of the control to click next. "claim" is your reading of the screen:`;

const factsOf: Readonly<Record<TaskName, readonly (keyof Claim)[]>> = {
  threshold: ['limit', 'reading'],
  'file-conflict': ['source'],
  'end-task': ['largestAppMb'],
  settings: ['switchesOn'],
};

export interface Turn {
  readonly task: TaskName;
  readonly frame: Frame;
  /** What became of each earlier answer. */
  readonly history: readonly string[];
  readonly screenshot: Buffer | undefined;
}

function closedObject(properties: Readonly<Record<string, Json>>): Json {
  return { type: 'object', properties, required: Object.keys(properties), additionalProperties: false };
}

function claimFacts(task: TaskName): { name: string; description: string | undefined; schema: Json }[] {
  return factsOf[task].map((name) => {
    const { $schema: _dialect, description, ...schema } = z.toJSONSchema(claimSchema.shape[name]);
    return { name, description, schema: schema as Json };
  });
}

function wordingOf({ task, frame: { id: _, ...screen }, history }: Turn): { system: string; user: string } {
  return {
    system: [BRIEFING, ...claimFacts(task).map(({ name, description }) => `"${name}": ${description}.`)].join('\n'),
    user: [...history, JSON.stringify(screen)].join('\n'),
  };
}

/** An upper bound, which counts a UTF-8 byte as a token. */
export function promptTokens(turn: Turn): number {
  const { system, user } = wordingOf(turn);
  return TEMPLATE_TOKENS + Buffer.byteLength(system + user) + (turn.screenshot ? SCREENSHOT_TOKENS : 0);
}

/** Each request stands alone and holds only what the agent has seen. The claim sorts before the click that it informs. */
export function taskRequest(turn: Turn): RequestDraft {
  const { task, frame, screenshot } = turn;
  const format = closedObject({
    claim: closedObject(Object.fromEntries(claimFacts(task).map(({ name, schema }) => [name, schema]))),
    control: { type: 'string', enum: frame.controls.filter(({ enabled }) => enabled).map(({ id }) => id) },
  });
  const { system, user } = wordingOf(turn);
  const messages: Json = [
    { role: 'system', content: system },
    { role: 'user', content: user, ...(screenshot && { images: [screenshot.toString('base64')] }) },
  ];
  return { route: '/api/chat', fields: { messages, format, stream: false, think: false }, options: REPEATABLE };
}
