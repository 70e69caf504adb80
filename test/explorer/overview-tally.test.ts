import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { OverviewTally } from '../../src/web/overview-tally.ts';
import { matcherOf } from '../../src/web/run-query.ts';

test('each bar counts exactly the runs that its link lists, and there are few bars over any span', () => {
  const offsets = fc
    .integer({ min: 0, max: 12 })
    .chain((digits) => fc.array(fc.integer({ min: 0, max: 10 ** digits }), { minLength: 1 }));
  fc.assert(
    fc.property(offsets, (times) => {
      const rows: any[] = times.map((offset, seq) => ({
        seq,
        outcome: seq % 2 ? 'passed' : 'failed',
        started_at: new Date(Date.UTC(2027, 0, 1, 7) + offset).toISOString(),
      }));
      const tally = new OverviewTally();
      for (const row of rows) tally.add(row);
      const { periods } = tally.overview();
      assert.ok(periods.length <= 64);
      let counted = 0;
      for (const { since, until, outcomes } of periods) {
        for (const outcome of ['passed', 'failed']) {
          assert.equal(outcomes[outcome] ?? 0, rows.filter(matcherOf({ since, until, outcome })).length);
          counted += outcomes[outcome] ?? 0;
        }
      }
      assert.equal(counted, rows.length);
    }),
    { seed: 7 },
  );
});
