import type { Frame } from '../ollama/reply.ts';
import type { Wording } from './call.ts';

export function serverSentEvent(data: object): string {
  return `data: ${JSON.stringify(data)}\n\n`;
}

export function wholeCompletion(run: string, model: string): Wording {
  return (line, frame = frameOf(line)) => {
    const choice = {
      index: 0,
      message: messageOf(frame, run, 0),
      logprobs: logprobsOf(frame),
      finish_reason: finishReason(frame, frame.message?.tool_calls?.length ?? 0),
    };
    return JSON.stringify({ ...heading('chat.completion', run, model), choices: [choice], usage: usageOf(frame) });
  };
}

export function completionChunks(run: string, model: string, withUsage: boolean): Wording {
  const head = heading('chat.completion.chunk', run, model);
  let toolCalls = 0;
  return (line, frame = frameOf(line)) => {
    const delta = messageOf(frame, run, toolCalls);
    toolCalls += frame.message?.tool_calls?.length ?? 0;
    const finish_reason = frame.done ? finishReason(frame, toolCalls) : null;
    const chunk = serverSentEvent({
      ...head,
      choices: [{ index: 0, delta, logprobs: logprobsOf(frame), finish_reason }],
    });
    if (!frame.done) return chunk;
    return `${chunk}${withUsage ? serverSentEvent({ ...head, choices: [], usage: usageOf(frame) }) : ''}data: [DONE]\n\n`;
  };
}

export function embeddingList(model: string, asBase64: boolean): Wording {
  return (line, { embeddings = [], prompt_eval_count: tokens = 0 } = frameOf(line)) => {
    const data = embeddings.map((vector, index) => ({
      object: 'embedding',
      index,
      embedding: asBase64 ? Buffer.from(Float32Array.from(vector).buffer).toString('base64') : vector,
    }));
    return JSON.stringify({ object: 'list', data, model, usage: { prompt_tokens: tokens, total_tokens: tokens } });
  };
}

function frameOf(acceptedLine: string): Frame {
  return JSON.parse(acceptedLine);
}

function heading(object: string, run: string, model: string): object {
  return { id: `chatcmpl-${run}`, object, created: Math.floor(Date.now() / 1000), model };
}

function messageOf({ message }: Frame, run: string, earlierCalls: number): object {
  const calls = message?.tool_calls?.map(({ id, function: called }, at) => ({
    index: earlierCalls + at,
    id: id || `call_${run}_${earlierCalls + at}`,
    type: 'function',
    function: { name: called.name, arguments: JSON.stringify(called.arguments ?? {}) },
  }));
  return {
    role: 'assistant',
    content: message?.content ?? '',
    reasoning: message?.thinking || undefined,
    tool_calls: calls?.length ? calls : undefined,
  };
}

function finishReason({ done_reason }: Frame, toolCalls: number): string {
  if (done_reason === 'length') return 'length';
  return toolCalls > 0 ? 'tool_calls' : 'stop';
}

function logprobsOf({ logprobs }: Frame): object | null {
  return logprobs ? { content: logprobs } : null;
}

function usageOf({ prompt_eval_count: prompt = 0, eval_count: output = 0 }: Frame): object {
  return { prompt_tokens: prompt, completion_tokens: output, total_tokens: prompt + output };
}
