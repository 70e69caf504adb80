import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { toCsv } from '../../src/audit/csv.ts';
import { openReader, query } from '../../src/audit/index.ts';
import { tempDir } from '../support/cli.ts';
import { recordReview } from '../support/runs.ts';
import { bundleText, recorded, saved } from './support.ts';

const space = await recorded(async (ledger) => {
  await recordReview(ledger, { files: { '=cmd.ts': 'a' } });
  return saved(await bundleText(ledger));
});

async function rowsOf(reader, sql) {
  const rows = [];
  for await (const batch of (await query(reader, sql)).batches) rows.push(...batch);
  return rows;
}

for (const [what, location] of Object.entries({ ledger: space.ledger, bundle: space.made })) {
  test(`no SQL changes a ${what}, its connection or any other file`, async () => {
    const [before, folder] = [readFileSync(location), tempDir()];
    const reader = await openReader({ ...space.options, location });
    for (const sql of [
      'delete from run_rows',
      'with x as (select 1) delete from run_rows returning *',
      "with x as (select 1) update run_rows set outcome = 'failed'",
      'select 1; delete from run_rows',
      '/* select */ drop view runs',
      '-- select\npragma query_only = off',
      'pragma case_sensitive_like = on',
      'explain pragma case_sensitive_like = on',
      'create temp table t (a)',
      'begin exclusive',
      `attach '${join(folder, 'attached.db')}' as other`,
      `vacuum into '${join(folder, 'vacuumed.db')}'`,
      `select load_extension('${join(folder, 'none')}')`,
      'select * from no_such_view',
      'select ?',
      '',
    ])
      await assert.rejects(rowsOf(reader, sql), { code: 'invalid-input' }, sql);
    const [row] = await rowsOf(reader, "-- why\n/* this */ SELECT outcome, 'a' like 'A' as lax from runs;");
    assert.deepEqual(row, { outcome: 'passed', lax: 1 });
    await reader.close();
    assert.deepEqual([readFileSync(location), readdirSync(folder)], [before, []]);
  });
}

test('no value and no column is lost on the way to JSON', async () => {
  const sql = "select 9007199254740993 as n, -1.5 as n, x'00ff' as bytes, null as n, 1e999 as far";
  assert.deepEqual((await space.run(['query', sql, '--json'])).json(), [
    { n: '9007199254740993', 'n:1': -1.5, bytes: '00ff', 'n:2': null, far: 'Infinity' },
  ]);
});

test('an endless result streams, and ends when its reader leaves', async () => {
  const endless = 'with recursive n(i) as (select 1 union all select i + 1 from n) select i from n';
  const { child, done } = space.start(['query', endless, '--format', 'jsonl']);
  child.stdout.once('data', () => child.stdout.destroy());
  const { code, stdout, stderr } = await done;
  assert.deepEqual([code, stdout.slice(0, 8), stderr], [0, '{"i":1}\n', '']);
});

test('CSV has a byte-order mark, a header even with no rows, and no live formula', async () => {
  const csv = async (sql) => (await space.run(['query', sql, '--format', 'csv'])).stdout;
  const sql = `select path, -1 as "a.b", 'é,"x"' as "=head" from evidence`;
  assert.equal(await csv(sql), `\uFEFFpath,a.b,'=head\r\n'=cmd.ts,-1,"é,""x"""\r\n`);
  assert.equal(await csv('select run from runs where false'), '\uFEFFrun\r\n');
  for (const text of ['=1', '+1', '-1', '@A', '\t=1', '\r=1']) assert.match(toCsv([{ text }], false), /^"?'/);
});
