import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { Ollama } from 'ollama';
import OpenAI from 'openai';
import { verifyLedger } from '../../src/audit/verify/verify-ledger.ts';
import { collect, gatewayTo, messages } from '../support/gateway.ts';
import { needs } from '../support/needs.ts';
import { startOllama } from '../support/ollama.ts';
import { authorizationFor } from '../support/runs.ts';

const TOOL_TEMPLATE =
  '{{ .Tools }}{{ range .Messages }}{{ .Role }}: {{ .Content }}{{ if .ToolCalls }}<tool_call>{{ range .ToolCalls }}' +
  '{"name":"{{ .Function.Name }}","arguments":{{ .Function.Arguments }}}{{ end }}</tool_call>{{ end }} {{ end }}assistant: ';
const parameters = { type: 'object', properties: { city: { type: 'string' } } };
const tools = [{ type: 'function', function: { name: 'weather', parameters } }];
const schema = { type: 'object', properties: { z: { const: 1 }, a: { const: 2 } }, required: ['z', 'a'] };

describe('the official clients, through the gateway to real Ollama', needs('ollama'), () => {
  let daemon;
  let served;
  let ollama;
  let openai;
  let digest;
  const model = 'say:latest';

  before(async () => {
    daemon = await startOllama({ OLLAMA_MAX_LOADED_MODELS: '8' });
    const call = ['Look. ', '<tool_call>', '{"name":"weather","arguments":{"city":"Oslo"}}', '</tool_call>'];
    const approved = [];
    for (const [tag, tiny] of Object.entries({
      [model]: { say: ['Hello', ' there'] },
      'tool:v1': { say: call, template: TOOL_TEMPLATE },
      'plain:v1': {},
      'babble:v1': { babble: true },
    })) {
      const budget = { contextTokens: 8192, outputTokens: 8000 };
      approved.push(authorizationFor({ model: { tag, digest: await daemon.create(tag, tiny) }, budget }));
    }
    digest = approved[0].model.digest;
    await daemon.create('other:v1', { say: 'unapproved' });
    served = await gatewayTo(daemon.url, approved);
    ({ ollama, openai } = served);
  });
  after(() => served.close().then(daemon.stop));

  test('ollama: chat leaves a complete receipt', async () => {
    const reply = await ollama.chat({ model: 'say', messages, keep_alive: 0 });
    assert.deepEqual([reply.model, reply.message.content, reply.done], ['say', 'Hello there', true]);
    const { kind, outcome, model: seen, execution, requests, gateway } = await served.receipt();
    assert.deepEqual([kind, outcome, seen.before.digest, seen.after.digest], ['gateway', 'completed', digest, digest]);
    assert.deepEqual([execution.requested, execution.residency], [{ num_gpu: 0, num_thread: 1 }, 'cpu']);
    assert.equal(requests[0].serverCompletion, 'confirmed');
    assert.deepEqual(gateway.dropped, ['keep_alive']);
    assert.deepEqual(
      (await ollama.ps()).models.map(({ name }) => name),
      [model],
    );
  });

  test('ollama: streaming and generate', async () => {
    const chat = await collect(ollama.chat({ model, messages, stream: true, think: false }));
    assert.deepEqual(
      chat.map(({ message, done }) => [message.content, done]),
      [
        ['Hello', false],
        [' there', false],
        ['', true],
      ],
    );
    assert.equal((await ollama.generate({ model, prompt: 'hi' })).response, 'Hello there');
    const generated = await collect(ollama.generate({ model, prompt: 'hi', stream: true }));
    assert.deepEqual(
      generated.map(({ response }) => response),
      ['Hello', ' there', ''],
    );
  });

  test('openai: chat and streaming', async () => {
    const { choices, usage, id } = await openai.chat.completions.create({ model, messages });
    assert.deepEqual([choices[0].message.content, choices[0].finish_reason], ['Hello there', 'stop']);
    assert.equal(usage.completion_tokens, 3);
    assert.equal(id, `chatcmpl-${(await served.receipt()).run}`);

    const chunks = await collect(
      openai.chat.completions.create({ model, messages, stream: true, stream_options: { include_usage: true } }),
    );
    assert.deepEqual(
      chunks.map(({ choices: [choice] }) => [choice?.delta.content, choice?.finish_reason]),
      [
        ['Hello', null],
        [' there', null],
        ['', 'stop'],
        [undefined, undefined],
      ],
    );
    assert.deepEqual(chunks.at(-1).usage, usage);

    const cut = await openai.chat.completions.create({ model: 'babble:v1', messages, max_tokens: 4, logprobs: true });
    assert.deepEqual([cut.choices[0].finish_reason, cut.choices[0].logprobs.content.length], ['length', 4]);
  });

  test("structured output follows the caller's key order", async () => {
    const keysOf = (content) => [...content.matchAll(/"(\w+)"/g)].map(([, key]) => key);
    const request = { model: 'plain:v1', messages };
    assert.deepEqual(keysOf((await ollama.chat({ ...request, format: schema })).message.content), ['z', 'a']);
    const response_format = { type: 'json_schema', json_schema: { name: 'pair', schema } };
    const { message } = (await openai.chat.completions.parse({ ...request, response_format })).choices[0];
    assert.deepEqual([message.parsed, keysOf(message.content)], [{ z: 1, a: 2 }, ['z', 'a']]);

    const format =
      '{"type":"object","properties":{"b":{"const":1},"2":{"const":1},"1":{"const":1}},"required":["b","2","1"]}';
    const body = JSON.stringify({ ...request, stream: false, format: 0 }).replace('"format":0', `"format":${format}`);
    assert.deepEqual(keysOf((await (await served.post('/api/chat', body)).json()).message.content), ['b', '2', '1']);
  });

  test("embeddings equal the daemon's own", async () => {
    const input = ['one', 'two'];
    const options = { num_gpu: 0, num_thread: 1, num_ctx: 8192 };
    const { embeddings } = await new Ollama({ host: daemon.url }).embed({ model, input, options });
    assert.deepEqual((await ollama.embed({ model, input })).embeddings, embeddings);
    const vectors = async (more) =>
      (await openai.embeddings.create({ model, input, ...more })).data.map(({ embedding }) => embedding);
    assert.deepEqual(await vectors({ encoding_format: 'float' }), embeddings);
    assert.deepEqual(
      await vectors(),
      embeddings.map((vector) => vector.map(Math.fround)),
    );
    assert.equal((await vectors({ dimensions: 4 }))[0].length, 4);
  });

  test('tool calls come back, and their results go in', async () => {
    const request = { model: 'tool:v1', messages, tools };
    const frames = await collect(ollama.chat({ ...request, stream: true }));
    const [called] = frames.flatMap(({ message }) => message.tool_calls ?? []);
    assert.deepEqual([called.function.name, called.function.arguments], ['weather', { city: 'Oslo' }]);
    const history = [...messages, { role: 'assistant', tool_calls: [called] }, { role: 'tool', content: 'rain' }];
    assert.ok(
      (await ollama.chat({ ...request, messages: history })).prompt_eval_count > frames.at(-1).prompt_eval_count + 40,
    );

    const [{ message, finish_reason }] = (await openai.chat.completions.stream(request).finalChatCompletion()).choices;
    assert.deepEqual([finish_reason, message.tool_calls[0].function.arguments], ['tool_calls', '{"city":"Oslo"}']);
    const result = { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'rain' };
    const next = await openai.chat.completions.create({ ...request, messages: [...messages, message, result] });
    assert.equal(next.choices[0].message.tool_calls[0].function.name, 'weather');
  });

  test("a refusal is the client's usual exception, with the code and the run, and is not retried", async () => {
    const runs = async () => (await served.ledger.runRows({ limit: 1000 })).length;
    const earlier = await runs();
    const first = await ollama.chat({ model: 'other:v1', messages, stream: true }).catch((error) => error);
    assert.deepEqual([first.name, first.status_code], ['ResponseError', 403]);
    assert.match(first.message, new RegExp(`^model-not-approved: .*${(await served.receipt()).run}`));

    const second = await openai.chat.completions.create({ model, messages, max_tokens: 9000 }).catch((error) => error);
    assert.ok(second instanceof OpenAI.PermissionDeniedError);
    assert.deepEqual([second.code, second.error.run], ['budget-exceeded', (await served.receipt()).run]);
    assert.equal(await runs(), earlier + 2);
  });

  test("a prompt that does not fit is the daemon's 400, not a cut prompt", async () => {
    const long = [{ role: 'user', content: 'x'.repeat(9000) }];
    await assert.rejects(openai.chat.completions.create({ model, messages: long }), {
      status: 400,
      message: /The daemon said/,
    });
  });

  test('the lists show approved models only', async () => {
    const approved = ['babble:v1', 'plain:v1', model, 'tool:v1'];
    assert.deepEqual((await ollama.list()).models.map(({ name }) => name).sort(), approved);
    assert.deepEqual((await openai.models.list()).data.map(({ id }) => id).sort(), approved);
    assert.equal((await openai.models.retrieve(model)).id, model);
    assert.deepEqual((await ollama.show({ model })).capabilities, ['completion']);
    await assert.rejects(ollama.show({ model: 'other:v1' }), { status_code: 403 });
    assert.deepEqual(await ollama.version(), await new Ollama({ host: daemon.url }).version());
  });

  test('a tag that is repointed is refused, and leaves the lists', async () => {
    await daemon.repoint('plain:v1', 'other:v1');
    await assert.rejects(ollama.chat({ model: 'plain:v1', messages }), { message: /^identity-mismatch/ });
    assert.deepEqual(
      (await served.receipt()).requests.map(({ attempts }) => attempts),
      [0],
    );
    assert.equal((await ollama.list()).models.length, 3);
  });

  test('all of it verifies', async () => {
    assert.deepEqual((await verifyLedger(served.ledger)).problems, []);
  });
});
