import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { visit } from 'jsonc-parser';
import { JsonError, parseJson } from '../../src/proof/parse-json.ts';
import { nearText } from '../faults/mutate.ts';

const problemIn = (text, options = {}) => {
  try {
    parseJson(text, options);
  } catch (error) {
    assert.ok(error instanceof JsonError, error);
    return error.problem;
  }
};

/** Texts that one object may use as keys, among them several spellings of the same key. */
const quoted = fc.constantFrom(
  ...String.raw`"a" "\u0061" "b" "" "\\" "\u005c" "\"" "\\\"" "\":" "{" "]" "a\\"`.split(' '),
);
const space = fc.constantFrom('', ' ', '\r\n', '\n\t');
const { value: written } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 4 }, quoted, fc.constantFrom('1', 'null'), tie('array'), tie('object'), tie('object')),
  array: fc.array(tie('value'), { maxLength: 3 }).map((items) => `[${items}]`),
  object: fc
    .array(fc.tuple(space, quoted, space, fc.constant(':'), tie('value')), { maxLength: 3 })
    .map((members) => `{${members.map((parts) => parts.join(''))}}`),
}));

/** By a parser that reads every token. */
function firstDuplicate(text) {
  const open = [];
  let found;
  visit(text, {
    onObjectBegin: () => void open.push([]),
    onObjectEnd: () => void open.pop(),
    onObjectProperty(key, _offset, _length, line, column) {
      if (open.at(-1).includes(key)) found ??= `duplicate JSON key at line ${line + 1}, column ${column + 1}`;
      open.at(-1).push(key);
    },
  });
  return found;
}

test('a duplicate key is found where a full parser finds it, however it is spelled', () => {
  const texts = fc.sample(written, { seed: 4, numRuns: 3000 });
  for (const text of texts) assert.equal(problemIn(text), firstDuplicate(text), text);
  assert.ok(texts.filter(firstDuplicate).length > 200);
});

test('text that is no JSON is refused as that, with the place', () => {
  const sample = String.raw`{"a": [1.5e3, "\\", {"b\u0061": null}], "c": "\": {"}`;
  fc.assert(
    fc.property(nearText(sample), (text) => {
      try {
        JSON.parse(text);
      } catch {
        assert.match(problemIn(text), /^(invalid JSON \(\w+\)|JSON nested deeper .*) at line \d+, column \d+$/);
      }
    }),
    { seed: 5, numRuns: 2000 },
  );
  assert.equal(problemIn('{"a": 1,\n// "a": 2\n}'), 'invalid JSON (InvalidCommentToken) at line 2, column 1');
  assert.equal(problemIn(' '.repeat(5 * 2 ** 20)), 'invalid JSON');
});

test('a number that would be rounded is refused on request, but not one inside a string', () => {
  const exact = (text) => problemIn(text, { exactNumbers: true });
  assert.equal(exact('[1.50, 15E-1, -0, 1e21, true, false, "9007199254740993"]'), undefined);
  for (const number of ['9007199254740993', '1e400', '-1E-400', '0.10000000000000000001']) {
    assert.match(exact(`{"n": ${number}}`), /cannot carry exactly .* at line 1, column 7$/);
    assert.equal(problemIn(number), undefined);
  }
});

test('64 levels are read, and brackets inside strings are no levels', () => {
  const nested = (depth) => `${'['.repeat(depth)}"[[{{"${']'.repeat(depth)}`;
  assert.equal(problemIn(nested(64)), undefined);
  assert.equal(problemIn(nested(65)), 'JSON nested deeper than 64 levels at line 1, column 65');
});
