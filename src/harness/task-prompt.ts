import * as z from 'zod';
import { REPEATABLE, type RequestDraft } from '../inference/prepare-request.ts';
import type { TaskName } from '../oracle/judge.ts';
import type { Claim } from '../oracle/model.ts';
import type { Json } from '../proof/canonical-json.ts';
import { claimSchema } from '../run/episode-events.ts';
import type { Frame } from '../workload/frame.ts';

// The wording is part of workload version 1: a change to it needs a new version.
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

/** Each request stands alone and holds only what the agent has seen. The claim sorts before the click that it informs. */
export function taskRequest({ task, frame: { id: _, ...screen }, history, screenshot }: Turn): RequestDraft {
  const facts = factsOf[task].map((name) => {
    const { $schema: _dialect, description, ...schema } = z.toJSONSchema(claimSchema.shape[name]);
    return { name, description, schema: schema as Json };
  });
  const format = closedObject({
    claim: closedObject(Object.fromEntries(facts.map(({ name, schema }) => [name, schema]))),
    control: { type: 'string', enum: screen.controls.filter(({ enabled }) => enabled).map(({ id }) => id) },
  });
  const messages: Json = [
    { role: 'system', content: [BRIEFING, ...facts.map((fact) => `"${fact.name}": ${fact.description}.`)].join('\n') },
    {
      role: 'user',
      content: [...history, JSON.stringify(screen)].join('\n'),
      ...(screenshot && { images: [screenshot.toString('base64')] }),
    },
  ];
  return { route: '/api/chat', fields: { messages, format, stream: false, think: false }, options: REPEATABLE };
}
