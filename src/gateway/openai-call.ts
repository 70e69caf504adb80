// The daemon's own /v1 routes cannot carry num_gpu, num_thread or num_ctx, so these calls become native ones.
import * as z from 'zod';
import { anyObject, flag, only, real, sift, stopText, text, whole } from './allow-list.ts';
import type { Call } from './call.ts';
import { JsonDocument } from './json-document.ts';
import { embedding } from './ollama-call.ts';
import { completionChunks, embeddingList, wholeCompletion } from './openai-wording.ts';

const DATA_URL = /^data:(?:image\/[\w.+-]+)?;base64,/;
const dataUrl = z.string().regex(DATA_URL, 'expected a base64 data: URL, since the gateway fetches nothing');

const part = only({
  type: z.enum(['text', 'image_url']),
  text,
  image_url: z
    .preprocess((image) => (typeof image === 'string' ? { url: image } : image), only({ url: dataUrl }))
    .optional(),
}).refine((part) => part[part.type] !== undefined, 'expected the field that its type names');

const message = only({
  role: z.string(),
  content: z
    .preprocess((parts) => (typeof parts === 'string' ? [{ type: 'text', text: parts }] : parts), z.array(part))
    .optional(),
  reasoning: text,
  tool_calls: z
    .array(only({ id: text, type: text, function: only({ name: z.string(), arguments: z.string() }) }))
    .optional(),
  tool_call_id: text,
});

const effort = z.enum(['none', 'minimal', 'low', 'medium', 'high']).optional();

const completion = only({
  model: z.string(),
  messages: z.array(message).min(1),
  stream: flag,
  stream_options: only({ include_usage: flag }).optional(),
  n: z.literal(1, 'expected 1, since Ollama gives one choice').optional(),
  max_tokens: whole,
  max_completion_tokens: whole,
  seed: real,
  temperature: real,
  top_p: real,
  presence_penalty: real,
  frequency_penalty: real,
  stop: z.union([stopText, z.array(stopText)]).optional(),
  response_format: only({
    type: z.enum(['text', 'json_object', 'json_schema']),
    json_schema: anyObject.optional(),
  }).optional(),
  tools: z.array(anyObject).optional(),
  tool_choice: z.unknown().optional(),
  reasoning_effort: effort,
  reasoning: only({ effort }).optional(),
  logprobs: flag,
  top_logprobs: whole,
});

const embeddings = only({ model: z.string(), ...embedding, encoding_format: z.enum(['float', 'base64']).optional() });

export function readCompletion(document: JsonDocument): Call {
  const { kept, dropped } = sift(completion, document.value);
  const { model, stream = false, seed, temperature, top_p, presence_penalty, frequency_penalty, stop } = kept;
  const { tool_choice = 'auto', logprobs, top_logprobs } = kept;
  const messages = nativeMessages(kept.messages, document);
  const effort = kept.reasoning_effort ?? kept.reasoning?.effort;
  const format = {
    text: undefined,
    json_object: 'json',
    json_schema: document.asWritten('response_format', 'json_schema', 'schema') ?? 'json',
  }[kept.response_format?.type ?? 'text'];
  return {
    route: '/api/chat',
    model,
    stream,
    fields: {
      messages,
      format,
      tools: tool_choice === 'none' ? undefined : document.asWritten('tools'),
      think: effort === 'none' ? false : effort === 'minimal' ? 'low' : effort,
      logprobs,
      top_logprobs,
    },
    options: {
      num_predict: kept.max_completion_tokens ?? kept.max_tokens,
      ...{ seed, temperature, top_p, presence_penalty, frequency_penalty },
      stop: typeof stop === 'string' ? [stop] : stop,
    },
    images: messages.some(({ images }) => images !== undefined),
    // Ollama cannot be made to call a tool.
    dropped: tool_choice === 'auto' || tool_choice === 'none' ? dropped : ['tool_choice', ...dropped],
    contentType: stream ? 'text/event-stream' : 'application/json',
    wording: (run) =>
      stream ? completionChunks(run, model, kept.stream_options?.include_usage === true) : wholeCompletion(run, model),
  };
}

export function readEmbeddings(document: JsonDocument): Call {
  const { kept, dropped } = sift(embeddings, document.value);
  const { model, encoding_format, ...fields } = kept;
  return {
    route: '/api/embed',
    model,
    stream: false,
    fields,
    options: {},
    images: false,
    dropped,
    contentType: 'application/json',
    wording: () => embeddingList(model, encoding_format === 'base64'),
  };
}

function nativeMessages(
  messages: readonly z.infer<typeof message>[],
  document: JsonDocument,
): Record<string, unknown>[] {
  // OpenAI ties a result to its call by id, but most templates show the tool's name.
  const toolNames = new Map<string | undefined, string>();
  return messages.map(({ role, content = [], reasoning, tool_calls, tool_call_id }, at) => {
    for (const call of tool_calls ?? []) toolNames.set(call.id, call.function.name);
    const images = content.flatMap(({ image_url }) => image_url?.url.replace(DATA_URL, '') ?? []);
    return {
      role: role === 'developer' ? 'system' : role,
      content: content.flatMap(({ text }) => text ?? []).join('\n'),
      thinking: reasoning,
      images: images.length > 0 ? images : undefined,
      tool_calls: tool_calls?.map(({ id, function: called }) => ({
        id,
        function: {
          name: called.name,
          arguments: new JsonDocument(called.arguments || '{}', `A tool call in messages.${at}`, document).asWritten(),
        },
      })),
      tool_name: tool_call_id && toolNames.get(tool_call_id),
      tool_call_id,
    };
  });
}
