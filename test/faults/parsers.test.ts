import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Script } from 'node:vm';
import fc from 'fast-check';
import { expectationOf, unmet } from '../../src/audit/assert/expectation.ts';
import { Snapshot } from '../../src/audit/assert/snapshot.ts';
import { checkFilter } from '../../src/audit/runs/check-filter.ts';
import { timeSpan } from '../../src/audit/runs/time-span.ts';
import { VouchlogError } from '../../src/errors.ts';
import { approvedRequest } from '../../src/gateway/approved-request.ts';
import { JsonDocument } from '../../src/gateway/json-document.ts';
import { readChat, readEmbed, readGenerate } from '../../src/gateway/ollama-call.ts';
import { readCompletion, readEmbeddings } from '../../src/gateway/openai-call.ts';
import { Refused } from '../../src/gateway/refused.ts';
import { actionFrom } from '../../src/harness/action-from.ts';
import { parseSeeds } from '../../src/harness/seeds.ts';
import { appendRequest } from '../../src/ledger/append-request.ts';
import { keptSeal } from '../../src/ledger/kept-seal.ts';
import { namedKey, signingKeyFrom } from '../../src/ledger/key-text.ts';
import { filingOf } from '../../src/ledger/leaf.ts';
import { parseEvents } from '../../src/ledger/parse-events.ts';
import { addressOf } from '../../src/ledger/postgres/address.ts';
import { parseEndpoint } from '../../src/ollama/endpoint.ts';
import { readFrame, readReply } from '../../src/ollama/reply.ts';
import { generateSigningKey, parseVerifierKey, pemOf } from '../../src/proof/note-key.ts';
import { parseJson } from '../../src/proof/parse-json.ts';
import { isSignedBy, parseNote } from '../../src/proof/signed-note.ts';
import { checkConfig } from '../../src/review/check-config.ts';
import { approvalOf } from '../../src/review/evidence/approval.ts';
import { classify } from '../../src/review/evidence/classify.ts';
import { readAnswer } from '../../src/review/findings/read-answer.ts';
import { fold } from '../../src/run/fold.ts';
import { narrate } from '../../src/run/narrate.ts';
import { parseAuthorization } from '../../src/run/parse-authorization.ts';
import { receiptOf } from '../../src/run/receipt.ts';
import { rowOf } from '../../src/run/run-row.ts';
import { saved } from '../audit/support.ts';
import { keptFolder, keptLeaves, keptReceipts } from '../format-1/kept.ts';
import { answer, finding, JPEG, PNG } from '../review/support.ts';
import { authorizationFor } from '../support/runs.ts';
import { taskAuthorization } from '../support/tasks.ts';
import { nearJson, nearText, nearValue } from './mutate.ts';
import { draws } from './support.ts';

const kept = (name: string) => readFileSync(join(keptFolder, name), 'utf8');
const seal = kept('before-rotation.seal');
const key = parseVerifierKey(kept('first.vkey').trim());
const receipts = [...keptReceipts.values()].map((text) => JSON.parse(text));

const model = 'scripted:v1';
const tools = [{ type: 'function', function: { name: 'f', parameters: { type: 'object' } } }];
const options = { num_ctx: 512, num_predict: 8, temperature: 0.5, stop: ['x'] };
const chat = {
  model,
  tools,
  options,
  format: { type: 'object' },
  messages: [
    { role: 'user', content: 'hi', images: ['AA=='], tool_calls: [{ function: { name: 'f', arguments: { a: 1 } } }] },
  ],
};
const completion = {
  model,
  tools,
  stop: 'x',
  max_tokens: 8,
  response_format: { type: 'json_schema', json_schema: { schema: { type: 'object' } } },
  messages: [
    { role: 'user', content: [{ type: 'image_url', image_url: { url: 'data:image/png;base64,AA==' } }] },
    { role: 'assistant', tool_calls: [{ id: '1', function: { name: 'f', arguments: '{"a":1}' } }] },
    { role: 'tool', tool_call_id: '1', content: 'ok' },
  ],
};
const frame = {
  model,
  message: { content: answer('pass'), tool_calls: [{ function: { name: 'f', arguments: {} } }] },
  embeddings: [[0.6, 0.8]],
  done: true,
  done_reason: 'stop',
  eval_count: 1,
};
const calls = [
  readChat(new JsonDocument(JSON.stringify(chat), '')),
  readCompletion(new JsonDocument(JSON.stringify({ ...completion, stream: true }), '')),
  readEmbeddings(new JsonDocument(JSON.stringify({ model, input: 'a', encoding_format: 'base64' }), '')),
];

const gatewayBody = (read, sample) => [
  nearJson(sample),
  (text) =>
    JSON.parse(String(approvedRequest(authorizationFor(), read(new JsonDocument(Buffer.from(text), 'It'))).body)),
];

const parsers = {
  'a signed note': [nearText(seal), (text) => parseNote(text) && isSignedBy(parseNote(text), key)],
  'a kept seal': [fc.oneof(nearText(seal), nearJson({ seal })), keptSeal],
  'a public key': [
    nearText(key.text, pemOf(key)),
    (text) => parseVerifierKey(text) ?? (text.startsWith('-----') && namedKey(text)),
  ],
  'a private key': [nearText(generateSigningKey('fuzz').secret), (text) => signingKeyFrom(text, 'It')],
  'strict JSON': [
    nearJson(chat),
    (text) => assert.deepEqual(parseJson(text, { exactNumbers: true }), JSON.parse(text)),
  ],
  'a leaf': [
    nearText(...keptLeaves),
    (text) => filingOf(text) && assert.equal(JSON.parse(text).type, filingOf(text).type),
  ],
  'a sealed run': [
    fc.constantFrom(...receipts).chain(({ run }) => {
      const events = keptLeaves
        .map((leaf, seq) => ({ ...JSON.parse(leaf), seq }))
        .filter(({ stream }) => stream === `run/${run}`);
      return nearValue(events.map(({ data }) => data)).map((text) =>
        JSON.parse(text).map((data, at) => ({ ...events[at], data })),
      );
    }),
    (events) => {
      const state = fold(events, () => undefined);
      return [receiptOf(state, ''), rowOf(state), events.map(narrate)];
    },
  ],
  'events to append': [
    nearJson({ type: 'noted', data: { n: [1.5] } }),
    (text) => appendRequest('s', parseEvents(Buffer.from(text)), {}),
  ],
  'an authorization': [
    nearJson(authorizationFor({ instructions: 'Look.', disclosure: { exclude: ['*.pem'] } }), taskAuthorization()),
    // A throw here would be a refusal that goes unrecorded.
    (text) => assert.doesNotThrow(() => parseAuthorization(Buffer.from(text))),
  ],
  'a glob': [
    nearText('src/**/*.{ts,tsx}', '!app/(admin)/[...slug]/**', '+(a|b)/[[:alpha:]]?'),
    (glob) => {
      const { document } = parseAuthorization(
        JSON.stringify(authorizationFor({ disclosure: { include: [glob], exclude: [glob] } })),
      );
      return document && approvalOf(document.disclosure).objection('src/app/(admin)/page.tsx');
    },
  ],
  'a date': [
    nearText(
      '2026-03-31',
      '31 March 2026 2:00 pm',
      '2026-Q1',
      '2026-03-31T14:00+02:00',
      '2026-10-25 02:30 Europe/Berlin',
      '99999 weeks ago',
    ),
    timeSpan,
  ],
  'a filter': [nearText('+275760-09-13T00:00:00.000Z', '2026-03-31T14:00:00.000Z'), (since) => checkFilter({ since })],
  seeds: [nearText('1..20', '1..5,9', '0xff..0x1ff'), parseSeeds],
  'an endpoint': [nearText('http://127.0.0.1:1/', '[::1]:1'), parseEndpoint],
  'a PostgreSQL address': [
    nearText('postgres://u:p%40@127.0.0.1:1/db?schema=s&sslmode=disable', 'postgresql:///db?host=/tmp'),
    addressOf,
  ],
  'an expectation': [
    fc.tuple(nearText('requests[*].attempts', '$.labels.case', 'evidence.files.length'), nearText('1', '{"a":null}')),
    ([path, value]) => 'keys' in expectationOf(path, value) && unmet(expectationOf(path, value), receipts[0]),
  ],
  'a snapshot': [
    nearValue(...receipts.map(({ kind, task, outcome }) => ({ kind, task, outcome }))),
    async (text) => {
      const snapshot = await Snapshot.read(saved(`{"schema":"vouchlog/snapshot@1","receipts":[${text}]}`));
      return [snapshot.differences(receipts[0]), snapshot.missing()];
    },
  ],
  'a configuration and its schema': [
    fc.tuple(
      nearJson({ port: 1 }),
      nearValue({ required: ['port'], properties: { port: { $ref: '#/$defs/p' } }, $defs: { p: { enum: [1] } } }),
    ),
    ([candidate, schema]) => checkConfig(Buffer.from(candidate), Buffer.from(schema)),
    0.1,
  ],
  'an evidence file': [
    nearText(...[PNG, JPEG, Buffer.from('\ufefftext', 'utf16le')].map((bytes) => bytes.toString('latin1'))),
    (text) => classify(Buffer.from(text, 'latin1'), true),
  ],
  'a chat call': gatewayBody(readChat, chat),
  'a generate call': gatewayBody(readGenerate, { model, options, prompt: 'hi', format: 'json', context: [1] }),
  'an embed call': gatewayBody(readEmbed, { model, options, input: ['a'] }),
  'an OpenAI completion': gatewayBody(readCompletion, completion),
  'an OpenAI embedding': gatewayBody(readEmbeddings, { model, input: 'a', dimensions: 2 }),
  "a daemon's reply": [
    nearJson(frame),
    (text) => {
      for (const { route, wording } of calls) {
        readReply(route, Buffer.from(text), model);
        const { frame } = readFrame(route, text, model);
        if (frame) wording('run')(text, frame);
      }
    },
  ],
  "a model's answer": [
    nearJson(JSON.parse(answer('fail', [finding('a.ts')]))),
    (content) => readAnswer({ content, doneReason: 'stop', toolCalls: 0 }, 0, [{ path: 'a.ts' }]),
  ],
  "an agent's action": [nearJson({ frame: 'f', control: 'c1', claim: { a: 1 } }), actionFrom],
};

// Only the timeout of a script can stop a loop, or a pattern, that never yields.
const watched = new Script('work()');
const BATCH = 100;

for (const [name, [arbitrary, parse, share = 1]] of Object.entries(parsers)) {
  test(`${name}: a value or vouchlog's own error, whatever it holds`, async () => {
    const inputs = draws(arbitrary, 300 * share, 10_000 * share);
    let values = 0;
    let current;
    const blame = (cause, input) => assert.fail(new Error(`On ${JSON.stringify(input)?.slice(0, 2000)}`, { cause }));
    const attempt = async (input) => {
      try {
        current = input;
        await parse(input);
        values++;
      } catch (error) {
        if (!(error instanceof VouchlogError || error instanceof Refused)) blame(error, input);
      }
    };
    while (inputs.length > 0) {
      const work = () => inputs.splice(0, BATCH).map(attempt);
      let attempts;
      try {
        attempts = watched.runInNewContext({ work }, { timeout: 60_000 });
      } catch (error) {
        blame(error, current);
      }
      await Promise.all(attempts);
    }
    assert.ok(values > 0, 'not one input was accepted');
  });
}
