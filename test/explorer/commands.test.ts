import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { get } from 'node:http';
import { dirname, join } from 'node:path';
import { before, test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { openForRecording } from '../../src/ledger/ledger.ts';
import { workspace } from '../support/cli.ts';
import { eventually, filledWorkspace, startUi } from '../support/explorer.ts';
import { needsPostgres, PASSWORD, startPostgres } from '../support/postgres.ts';
import { authorizationFor, recordReview } from '../support/runs.ts';
import { tamper } from '../support/tamper.ts';

let space;
before(async () => {
  space = await filledWorkspace(async (ledger) => {
    await ledger.append('deploy/1', [{ type: 'deploy.approved', data: { note: 'application-only' } }]);
    const authorization = authorizationFor({ disclosure: { retain: 'content' } });
    return {
      passed: await recordReview(ledger, { authorization }),
      failed: await recordReview(ledger, { ending: 'fail', labels: { team: 'payments' } }),
      open: await recordReview(ledger, { ending: 'crashed' }),
    };
  });
});

const unpack = (packed: string) => gunzipSync(Buffer.from(packed, 'base64')).toString();

async function report(where, ...args: string[]) {
  const result = await where.run(['report', '--out', 'report.html', ...args]);
  assert.equal(result.code, 0, result.stderr);
  const html = readFileSync(join(where.dir, 'report.html'), 'utf8');
  const { report: data } = JSON.parse(/id="view">(.*?)<\/script>/s.exec(html)[1]);
  const unpacked = [...data.runs.map(({ packedView }) => packedView), data.bundle.value?.packed ?? []]
    .flat()
    .map(unpack);
  return { ...data, everything: [html, ...unpacked].join('\n') };
}

test('ui answers only with its token and a loopback Host, only reads, and stops cleanly', async (context) => {
  const bytes = readFileSync(space.ledger);
  const ui = await startUi(space);
  context.after(ui.stop);
  const { origin, pathname } = new URL(ui.url);
  assert.match(pathname, /^\/[0-9a-f]{32}\/$/);
  for (const path of ['/', '/runs', `/${'0'.repeat(32)}/runs`, `${pathname.slice(0, -2)}/runs`])
    assert.equal((await fetch(origin + path)).status, 403, path);
  const [foreign] = await once(get(ui.url, { headers: { host: 'rebound.example' } }), 'response');
  assert.equal(foreign.resume().statusCode, 403);
  assert.equal((await fetch(`${ui.url}runs`, { method: 'POST' })).status, 404);
  const { headers, url } = await fetch(ui.url.slice(0, -1));
  assert.deepEqual(
    [url, ...['cache-control', 'referrer-policy', 'x-frame-options'].map((name) => headers.get(name))],
    [ui.url, 'no-store', 'no-referrer', 'DENY'],
  );
  assert.match((await ui.ask('runs?before=soon')).error, /"soon" is not a place in the list/);
  assert.match((await ui.ask('run?reference=0')).error, /starts several run ids/);

  await ui.reaches('verified');
  const { rows } = (await ui.ask('runs')).value;
  assert.deepEqual(
    rows.map(({ outcome, proven }) => [outcome, proven]),
    [
      ['incomplete', false],
      ['failed', true],
      ['passed', true],
    ],
  );
  const { code } = await ui.stop();
  if (process.platform !== 'win32') assert.equal(code, 0);
  assert.deepEqual(readFileSync(space.ledger), bytes);
  assert.deepEqual(readdirSync(dirname(space.ledger)), ['ledger.db']);
});

test('no ledger, a stranger’s key and a wrong name end both commands, and nothing is written', async () => {
  const stranger = workspace();
  for (const command of [['ui'], ['report', '--out', 'report.html']]) {
    assert.equal((await stranger.run(command)).code, 5);
    const { code, stderr } = await stranger.run([...command, '--ledger', space.ledger]);
    assert.equal(code, 4);
    assert.match(stderr, /is not one of your keys/);
  }
  assert.deepEqual(readdirSync(stranger.dir), []);
  assert.match((await space.run(['report', '--out', space.ledger])).stderr, /ends in \.html/);
  assert.equal((await space.run(['ui', '--listen', 'soon'])).code, 2);
});

test('a report holds nothing of other runs, of applications or of this machine', async () => {
  const { runs, overview, selection, everything } = await report(space, '--label', 'team=payments');
  assert.deepEqual([runs.map(({ row }) => row.run), overview.outcomes], [[space.made.failed], { failed: 1 }]);
  assert.equal(selection, 'label team=payments');
  for (const text of [space.made.passed, space.made.open, space.dir]) assert.ok(!everything.includes(text), text);
  assert.ok(!(await report(space)).everything.includes('application-only'));
  assert.deepEqual((await report(space, '--kind', 'task')).runs, []);
});

test('a report holds retained replies only when asked', async () => {
  const replies = async (...args) =>
    JSON.parse(unpack((await report(space, '--outcome', 'passed', ...args)).runs[0].packedView)).replies;
  assert.equal(await replies(), null);
  assert.deepEqual(await replies('--content'), [{ request: 0, accepted: true, said: 'reply' }]);
});

test('an auditor with only the public key checks and opens the bundle inside a report', async (context) => {
  const key = (await space.run(['key'])).stdout.trim();
  const auditor = workspace({ 'report.bundle': unpack((await report(space)).bundle.value.packed) });
  assert.equal((await auditor.run(['verify', '--bundle', 'report.bundle', '--key', key])).code, 0);
  const ui = await startUi(auditor, '--ledger', 'report.bundle', '--key', key);
  context.after(ui.stop);
  assert.ok((await ui.reaches('verified')).seal.caveat);
  assert.equal((await ui.ask(`run?reference=${space.made.failed}`)).value.receipt.outcome, 'failed');
  assert.equal((await report(auditor, '--ledger', 'report.bundle', '--key', key)).runs.length, 3);
});

test('a selection too large for one file is refused before any work', async () => {
  const large = await filledWorkspace(recordReview);
  tamper(
    large.ledger,
    `with recursive n(i) as (select 100 union all select i + 1 from n where i < 20100)
     insert into run_rows (seq, run, kind, outcome, started_at, labels) select i, i, 'review', 'passed', '', '{}' from n`,
  );
  const { code, stderr } = await large.run(['report', '--out', 'report.html']);
  assert.deepEqual([code, existsSync(join(large.dir, 'report.html'))], [2, false]);
  assert.match(stderr, /Over 20000 runs.*--since/);
});

test('on PostgreSQL it follows growth and never shows the password', needsPostgres(), async (context) => {
  const server = await startPostgres();
  context.after(server.stop);
  const location = await server.database();
  const fleet = workspace();
  const ledger = await openForRecording({ location, home: fleet.home });
  await recordReview(ledger);
  const ui = await startUi(fleet, '--ledger', location);
  context.after(ui.stop);
  await ui.reaches('verified');
  await recordReview(ledger);
  await ledger.close();
  await eventually(
    async () => (await ui.reaches('verified')) && (await ui.ask('overview')).value.runs === 2,
    'the second run',
  );
  const shown = [(await report(fleet, '--ledger', location)).everything, await (await fetch(ui.url)).text()];
  assert.ok(shown[1].includes(`127.0.0.1:${server.port}`));
  await server.stop();
  shown.push((await ui.reaches('failed')).problems.join(), (await ui.ask('runs')).error, (await ui.ask('csv')).error);
  for (const text of [...shown, ui.seen.stdout, ui.seen.stderr]) assert.ok(!text.includes(PASSWORD), text);
});
