import assert from 'node:assert/strict';
import { test } from 'node:test';
import { threadsWarning } from '../../src/ollama/threads-warning.ts';

test('only more threads than cores are warned of', () => {
  assert.equal(threadsWarning(2, 2), undefined);
  assert.match(threadsWarning(3, 2), /^3 threads .* 2 cores/);
});
