import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkFilter } from '../../src/audit/runs/check-filter.ts';
import { timeSpan } from '../../src/audit/runs/time-span.ts';

process.env.TZ = 'Pacific/Auckland';

test('the usual spellings of a day are that whole day in UTC', () => {
  const spellings =
    '2026-03-31|2026/3/31|20260331|31.03.2026|31/03/2026|3/31/2026|31-Mar-2026|31 march 2026|March 31st, 2026|Tue, 31 Mar 2026| 2026-03-31 UTC ';
  for (const text of spellings.split('|'))
    assert.deepEqual(timeSpan(text), { start: '2026-03-31T00:00:00.000Z', end: '2026-04-01T00:00:00.000Z' }, text);
});

test('a time is read in the zone that it names', () => {
  for (const text of [
    '2026-03-31T12:00Z',
    '2026-03-31 12:00:00',
    '2026-03-31T12:00:00.000000Z',
    '2026-03-31T14:00:00+02:00',
    '2026-03-31 14:00:00 +0200',
    '2026-03-31 08:30-03:30',
    '2026-03-31 14:00 UTC+2',
    '2026-03-31 14:00 Europe/Berlin',
    '2026-03-31T14:00[Europe/Berlin]',
    'Tue, 31 Mar 2026 12:00:00 GMT',
    '3/31/2026 8:00 AM America/New_York',
    '31 March 2026 12pm',
  ])
    assert.deepEqual(timeSpan(text), { start: '2026-03-31T12:00:00.000Z', end: '2026-03-31T12:00:00.000Z' }, text);
});

test('months, quarters, years and days in other zones count whole', () => {
  const days = (text) => Object.values(timeSpan(text)).map((time) => time.slice(0, 13));
  assert.deepEqual(days('2026-02'), ['2026-02-01T00', '2026-03-01T00']);
  assert.deepEqual(days('2026-Q2'), ['2026-04-01T00', '2026-07-01T00']);
  assert.deepEqual(days('2026'), ['2026-01-01T00', '2027-01-01T00']);
  assert.deepEqual(days('2026-03-29 Europe/Berlin'), ['2026-03-28T23', '2026-03-29T22']);
});

test('a relative time counts back from now', () => {
  for (const text of ['48h', '2d', '2 days ago'])
    assert.equal(Math.round((Date.now() - Date.parse(timeSpan(text).start)) / 3_600_000), 48);
  assert.ok(Date.now() - Date.parse(timeSpan('yesterday').start) >= 24 * 3_600_000);
});

test('what could mean two things, or nothing, is an error', () => {
  for (const text of ['01/02/2026', '1.2.2026', '2026-10-25 02:30 Europe/Berlin'])
    assert.throws(() => timeSpan(text), /is ambiguous: it may be .+ or /, text);
  for (const text of [
    '',
    '31/03/26',
    '2026-02-30',
    '2026-03-31 14:00 CST',
    '2026-03-31 Mars/Olympus',
    'March',
    '46112',
  ])
    assert.throws(() => timeSpan(text), { code: 'invalid-input', message: /cannot be read/ }, text);
  assert.equal(timeSpan('02/02/2026').start, '2026-02-02T00:00:00.000Z');
});

test('a filter that no run could meet is an error, and checking twice changes nothing', async () => {
  const impossible = [{ outcome: ['pass'] }, { kind: [''] }, { model: 'qwen3' }, { digest: 'abc' }];
  for (const filter of [...impossible, { since: '2026-04', until: '2026-03' }, { since: new Date(Number.NaN) }])
    await assert.rejects(checkFilter(filter), { code: 'invalid-input' });
  const checked = await checkFilter({ since: '2026-03-31', until: '2026-03-31', digest: 'sha256:ABCDEF012345' });
  assert.deepEqual([checked.until, checked.digest], ['2026-04-01T00:00:00.000Z', 'abcdef012345']);
  assert.deepEqual(await checkFilter(checked), checked);
});
