import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { readReply } from '../../src/ollama/reply.ts';

const model = 'say:v1:local';
const frame = (content, more = {}) => JSON.stringify({ model, message: { content }, done: false, ...more });
const end = { done: true, done_reason: 'stop', prompt_eval_count: 3, eval_count: 2 };
const read = (...lines) => readReply('/api/chat', Buffer.from(lines.join('\n')), model);

test('a stream reads the same as one value, however it is split', () => {
  fc.assert(
    fc.property(fc.array(fc.string({ unit: 'grapheme' })), (parts) => {
      const content = parts.join('');
      const expected = { done: true, problem: undefined, doneReason: 'stop', content, toolCalls: 0 };
      assert.deepEqual(read(frame(content, { ...end, later: {} })), expected);
      assert.deepEqual(read(...parts.map((part) => frame(part)), frame('', end), ''), expected);
    }),
    { seed: 1 },
  );
});

test('a 200 is not done unless the daemon says so, once, as the model that was asked', () => {
  for (const [problem, ...lines] of [
    [/ended before/, frame('a')],
    [/ended before/, ''],
    [/reported an error/, frame('a'), '{"error":"secret"}'],
    [/reported an error/, frame('a', end), '{"error":"secret"}'],
    [/goes on after/, frame('a', end), frame('b', end)],
    [/another model/, frame('a', { model: 'secret' }), frame('', end)],
    [/remote host/, frame('a', { ...end, remote_host: 'secret' })],
    [/not JSON/, 'secret'],
    [/shape/, 'null'],
    [/shape/, frame('a', { ...end, done: 'true' })],
    [/shape/, frame('a', { ...end, done_reason: 'secret\n' })],
    [/shape/, JSON.stringify({ model, response: 'a', ...end })],
  ]) {
    const reply = read(...lines);
    assert.equal(reply.done, false);
    assert.match(reply.problem, problem);
    assert.doesNotMatch(reply.problem, /secret/);
  }
  assert.match(readReply('/api/chat', Buffer.from(frame('é', end), 'latin1'), model).problem, /not UTF-8/);
});
