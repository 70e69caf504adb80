import * as z from 'zod';
import { anyObject, flag, only, real, sift, stopText, text, whole } from './allow-list.ts';
import type { Call, CallOptions, Wording } from './call.ts';
import type { JsonDocument } from './json-document.ts';

const images = z.array(z.string()).optional();

// Runner options (num_batch, main_gpu, use_mmap and so on) are absent: they would reload the model for everyone.
const options = only({
  num_gpu: whole,
  num_thread: whole,
  num_ctx: whole,
  num_predict: whole,
  num_keep: whole,
  seed: real,
  temperature: real,
  top_k: real,
  top_p: real,
  min_p: real,
  typical_p: real,
  repeat_last_n: whole,
  repeat_penalty: real,
  presence_penalty: real,
  frequency_penalty: real,
  stop: z.array(stopText).optional(),
}).optional();

const common = { model: z.string(), options };

const generating = {
  ...common,
  stream: flag,
  format: z.union([z.string(), anyObject]).optional(),
  think: z.union([z.boolean(), z.string()]).optional(),
  logprobs: flag,
  top_logprobs: whole,
};

const EMPTY = 'expected something to answer, since an empty one asks Ollama to load or unload the model';

const toolCall = only({
  id: text,
  type: text,
  function: only({ index: whole, name: z.string(), arguments: anyObject.optional() }),
});

const message = only({
  role: z.string(),
  content: text,
  thinking: text,
  images,
  tool_calls: z.array(toolCall).optional(),
  tool_name: text,
  tool_call_id: text,
});

const chat = only({ ...generating, messages: z.array(message).min(1, EMPTY), tools: z.array(anyObject).optional() });

const generate = only({
  ...generating,
  prompt: z.string().min(1, EMPTY),
  suffix: text,
  system: text,
  template: text,
  raw: flag,
  context: z.array(z.int()).optional(),
  images,
});

export const embedding = {
  input: z.union([z.string(), z.array(z.string())], 'expected text or a list of texts'),
  dimensions: whole,
};
const embed = only({ ...common, ...embedding });

export function readChat(document: JsonDocument): Call {
  const { kept, dropped } = sift(chat, document.value);
  for (const [at, { tool_calls = [] }] of kept.messages.entries())
    for (const [index, call] of tool_calls.entries())
      call.function.arguments &&= document.asWritten('messages', at, 'tool_calls', index, 'function', 'arguments');
  kept.format = document.asWritten('format');
  const fields = Object.assign(kept, { tools: document.asWritten('tools') });
  const images = kept.messages.some(({ images }) => images?.length);
  return callTo('/api/chat', fields, { images, dropped });
}

export function readGenerate(document: JsonDocument): Call {
  const { kept, dropped } = sift(generate, document.value);
  kept.format = document.asWritten('format');
  return callTo('/api/generate', kept, { images: Boolean(kept.images?.length), dropped });
}

export function readEmbed(document: JsonDocument): Call {
  const { kept, dropped } = sift(embed, document.value);
  return callTo('/api/embed', kept, { images: false, dropped });
}

/** The daemon's own bytes go back, but for the model's name, which a client expects as it wrote it. */
function callTo(
  route: Call['route'],
  fields: { model: string; options?: CallOptions | undefined; stream?: boolean | undefined },
  { images, dropped }: Pick<Call, 'images' | 'dropped'>,
): Call {
  const { model, options = {}, stream = route !== '/api/embed' } = fields;
  const named = (name: string): string => `"model":${JSON.stringify(name)}`;
  const wording = (_run: string, sentModel: string): Wording => {
    const [sent, asked] = [named(sentModel), named(model)];
    return (line) => line.replace(sent, () => asked) + (stream ? '\n' : '');
  };
  const contentType = stream ? 'application/x-ndjson' : 'application/json';
  return { route, model, stream, fields, options, images, dropped, contentType, wording };
}
