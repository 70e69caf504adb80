import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { runEvents } from '../../src/run/events.ts';
import { hot } from '../../src/run/hot-schema.ts';
import { nearValue } from '../faults/mutate.ts';
import { keptLeaves } from '../format-1/kept.ts';

const events = keptLeaves.map((leaf) => JSON.parse(leaf));

test('whether an event is well formed does not depend on how many were checked before it', () => {
  for (const [type, schema] of Object.entries(runEvents)) {
    for (let uses = 0; uses < 100; uses++) hot(schema);
    const compiled = hot(schema);
    assert.notEqual(compiled, schema, `${type} was not compiled`);
    const samples = events.filter((event) => event.type === type).map(({ data }) => data);
    const withProto = samples.flatMap((data) =>
      ['{', '":{'].map((start) => JSON.stringify(data).replace(start, `${start}"__proto__":{},`).replace(',}', '}')),
    );
    const verdicts = new Set();
    for (const text of [
      ...samples.map((data) => JSON.stringify(data)),
      ...withProto,
      ...fc.sample(nearValue(...samples), { seed: 6, numRuns: 300 }),
    ]) {
      const data = JSON.parse(text);
      const { success } = schema.safeParse(data, { jitless: true });
      assert.equal(compiled.validate(data), success, `${type}: ${text}`);
      verdicts.add(success);
    }
    assert.equal(verdicts.size, 2, type);
  }
});
