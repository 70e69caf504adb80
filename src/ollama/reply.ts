import { isUtf8 } from 'node:buffer';
import * as z from 'zod';
import type { Route } from '../run/events.ts';
import { hot } from '../run/hot-schema.ts';
import { isRemote, recordable } from './wire.ts';

const count = z.int().nonnegative().optional();

const isVector = (value: unknown): boolean => Array.isArray(value) && value.every(Number.isFinite);

const frameShape = z.looseObject({
  model: z.string(),
  done: z.boolean().optional(),
  done_reason: z.union([recordable(100), z.literal('')]).optional(),
  message: z
    .looseObject({
      content: z.string().optional(),
      thinking: z.string().optional(),
      tool_calls: z
        .array(
          z.looseObject({
            id: z.string().optional(),
            function: z.looseObject({ name: z.string(), arguments: z.unknown() }),
          }),
        )
        .nullish(),
    })
    .optional(),
  response: z.string().optional(),
  embeddings: z.custom<number[][]>((vectors) => Array.isArray(vectors) && vectors.every(isVector)).optional(),
  prompt_eval_count: count,
  eval_count: count,
});

/** One JSON value of a reply: all of it, or one line of a stream. */
export type Frame = z.infer<typeof frameShape>;

export interface Reply {
  /** The daemon said that it had finished, and nothing is wrong. `doneReason` may still be `length`. */
  readonly done: boolean;
  /** Why not, in our own words, so it may be recorded. */
  readonly problem: string | undefined;
  readonly doneReason: string | null;
  readonly content: string;
  readonly toolCalls: number;
}

const CARRIER = { '/api/chat': 'message', '/api/generate': 'response', '/api/embed': 'embeddings' } as const;

/** One at a time, since splitting a huge reply of blank lines would build an array of them all. */
export function* filledLines(text: string): Generator<string> {
  const filled = /\S[^\n]*/g;
  for (let line = filled.exec(text); line; line = filled.exec(text)) yield line[0];
}

/** Reads one line of a 200 body. */
export function readFrame(route: Route, line: string, sentModel: string): { frame: Frame } | { problem: string } {
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch {
    return { problem: 'the reply is not JSON' };
  }
  if (value instanceof Object && 'error' in value) return { problem: 'the daemon reported an error in its reply' };
  const frame = hot(frameShape).safeParse(value).data;
  if (frame?.[CARRIER[route]] === undefined) return { problem: `the reply does not have the shape of ${route}` };
  if (isRemote(frame as object)) return { problem: 'the reply came from a remote host' };
  if (frame.model !== sentModel) return { problem: 'the reply names another model than the request' };
  return { frame };
}

/** Reads a whole 200 body, streamed or not. The status alone says little: a stream can fail or stop under it. */
export function readReply(route: Route, body: Buffer, sentModel: string): Reply {
  let content = '';
  let toolCalls = 0;
  let last: Frame | undefined;
  const reply = (problem?: string): Reply => ({
    done: problem === undefined,
    problem,
    doneReason: last?.done_reason || null,
    content,
    toolCalls,
  });
  const finished = (): boolean => last !== undefined && (route === '/api/embed' || last.done === true);

  if (!isUtf8(body)) return reply('the reply is not UTF-8');
  for (const line of filledLines(body.toString())) {
    const read = readFrame(route, line, sentModel);
    if ('problem' in read) return reply(read.problem);
    if (finished()) return reply('the reply goes on after its final frame');
    last = read.frame;
    content += last.message?.content ?? last.response ?? '';
    toolCalls += last.message?.tool_calls?.length ?? 0;
  }
  return finished() ? reply() : reply('the reply ended before the daemon said that it was done');
}
