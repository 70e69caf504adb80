import assert from 'node:assert/strict';
import { test } from 'node:test';
import canonicalize from 'canonicalize';
import fc from 'fast-check';
import { sha256 } from '../../src/proof/sha256.ts';
import { parseAuthorization } from '../../src/run/parse-authorization.ts';
import { authorizationFor } from '../support/runs.ts';

const good = authorizationFor();
const text = JSON.stringify(good, null, 2);

test('the id is the hash of the RFC 8785 form, however the file was saved', () => {
  const reversed = JSON.stringify(Object.fromEntries(Object.entries(good).reverse()));
  const saved = [text, reversed, `\ufeff${text.replaceAll('\n', '\r\n')}\r\n\r\n`].map((form) => Buffer.from(form));
  for (const input of [good, ...saved, Buffer.from(`\ufeff${text}`, 'utf16le')]) {
    assert.equal(parseAuthorization(input).id, sha256(canonicalize(good)));
  }
});

const faults = {
  'execution-policy-invalid': [
    ...[true, '4', 0, 9, 2.9, null, undefined].map((threads) => [{ execution: { threads } }, /execution.threads/]),
    [{ execution: { mode: 'gpu' } }, /execution.mode/],
    [{ execution: { schema: 'projectbuddy/ollama-execution@2' } }, /execution.schema/],
    [{ execution: { gpu: 0 } }, /execution has a field/],
    [{ execution: { modelDigest: 'f'.repeat(64) } }, /same digest/],
  ],
  'authorization-invalid': [
    ...['qwen3', 'host:5000/qwen3', 'qwen3:', 'a:b:c'].map((tag) => [{ model: { tag } }, /explicit name:tag/]),
    ...['abc123def456', 'F'.repeat(64), `sha256:${'f'.repeat(64)}`].map((digest) => [
      { model: { digest } },
      /64 lowercase/,
    ]),
    ...['2030-01-01', '2030-01-01T00:00:00', '01/02/2030', '2030-02-30T00:00:00Z'].map((expiresAt) => [
      { expiresAt },
      /with its zone/,
    ]),
    [{ approvedBy: ' ' }, /blank/],
    [{ budget: { outputTokens: 0 } }, /budget.outputTokens/],
    [{ lifecycle: { maxRetries: undefined } }, /lifecycle.maxRetries is missing/],
    [{ instructions: 'x'.repeat(50_000) }, /longer than/],
  ],
};
for (const [code, cases] of Object.entries(faults)) {
  test(`refuses as ${code}, and names the field`, () => {
    for (const [changes, message] of cases) {
      const { refusal } = parseAuthorization(authorizationFor(changes));
      assert.equal(refusal?.code, code, JSON.stringify(changes).slice(0, 80));
      assert.match(refusal.message, message);
    }
  });
}

test('a duplicate key is refused, even with the same value', () => {
  const { refusal, detail } = parseAuthorization(text.replace('"threads": 1', '"threads": 1, "threads": 1'));
  assert.match(refusal.message, /duplicate JSON key at line \d+/);
  assert.match(detail, /threads/);
});

test('a task needs no model, but half a model approval is refused', () => {
  const { schema, approvedBy, expiresAt, model } = good;
  const taskOnly = { schema, approvedBy, expiresAt, task: { names: ['end-task'], maxSteps: 8 } };
  assert.equal(parseAuthorization(taskOnly).valid, true);
  assert.match(parseAuthorization({ ...taskOnly, model }).refusal.message, /execution is missing/);
});

test('what is recorded of the wrong file never quotes it', () => {
  const secret = 'hunter2';
  const holding = fc.oneof(
    fc
      .tuple(fc.nat(text.length), fc.constantFrom(secret, `"${secret}":1,`, `"${secret}"`))
      .map(([at, piece]) => text.slice(0, at) + piece + text.slice(at)),
    fc.json().map((json) => `{"${secret}":${json},"${secret}":1}`),
    fc.constantFrom(...Object.keys(good)).map((key) => JSON.stringify({ ...good, [key]: { [secret]: secret } })),
  );
  fc.assert(
    fc.property(holding, (input) => {
      const { valid, detail: _, ...recorded } = parseAuthorization(input);
      fc.pre(!valid);
      assert.ok(!JSON.stringify(recorded).includes(secret));
    }),
    { seed: 1, numRuns: 1000 },
  );
});
