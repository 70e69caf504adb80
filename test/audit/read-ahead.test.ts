import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { openLedger } from '../../src/audit/open-ledger.ts';
import { query } from '../../src/audit/query/query.ts';
import { readAhead } from '../../src/audit/query/read-ahead.ts';
import { tempDir } from '../support/cli.ts';
import { until } from '../support/gateway.ts';

test('a query that is left unread keeps no writer out of an idle ledger, and still gives its own rows', async () => {
  const location = join(tempDir(), 'ledger.db');
  const append = async (count) => {
    const writer = await openLedger({ location });
    await writer.append('s', Array(count).fill({ type: 'noted', data: {} })).finally(() => writer.close());
  };
  await append(1999);
  const reader = await openLedger({ location, readOnly: true });
  const rows = [];
  for await (const batch of (await query(reader, "select seq, x'ff' as bytes from events order by seq")).batches) {
    if (rows.length === 0) await append(1);
    rows.push(...batch);
  }
  await reader.close();
  assert.deepEqual(
    rows,
    Array.from({ length: 2000 }, (_, seq) => ({ seq, bytes: 'ff' })),
  );
});

test('a failure that was read ahead comes after the items before it', async () => {
  let failed = false;
  function* source() {
    yield* [1, 2, 3];
    failed = true;
    throw new Error('broken');
  }
  const seen = [];
  await assert.rejects(async () => {
    for await (const item of readAhead(source())) {
      seen.push(item);
      await until(() => failed);
    }
  }, /broken/);
  assert.deepEqual(seen, [1, 2, 3]);
});
