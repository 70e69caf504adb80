import assert from 'node:assert/strict';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { listRuns, selectRuns } from '../../src/audit/index.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { tempDir } from '../support/cli.ts';
import { authorizationFor, recordReview } from '../support/runs.ts';
import { recorded, tamper } from './support.ts';

const DIGEST = sha256('second model');
const second = authorizationFor({ model: { tag: 'Second:v2', digest: DIGEST }, execution: { threads: 2 } });
const space = await recorded(async (ledger) => {
  const failed = await recordReview(ledger, { ending: 'fail', labels: { team: '=SUM(A1)', build: '7' } });
  const other = await recordReview(ledger, { authorization: second, files: { 'src/b.ts': 'b' } });
  const crashed = await recordReview(ledger, { ending: 'crashed' });
  const swapped = await recordReview(ledger, { ending: 'swapped' });
  const passed = [];
  for (let index = 0; index < 22; index++) passed.unshift(await recordReview(ledger));
  return { failed, other, crashed, swapped, all: [...passed, swapped, crashed, other, failed] };
});
const { failed, other, crashed, swapped, all } = space.made;
const ids = async (...args) => (await space.run(['runs', '--json', ...args])).json().map(({ run }) => run);

function damaged(sql) {
  const copy = join(tempDir(), 'copy.db');
  copyFileSync(space.ledger, copy);
  tamper(copy, sql);
  return ['--ledger', copy];
}

describe('runs', { concurrency: 2 }, () => {
  test('a table is a page that says where the next starts, and JSON and CSV leave nothing out', async () => {
    const { stdout, stderr } = await space.run(['runs']);
    assert.equal(stdout.trim().split('\n').length, 21);
    assert.deepEqual(await ids('--before', /--before (\d+)/.exec(stderr)[1]), all.slice(20));
    assert.deepEqual(await ids(), all);
    const csv = (await space.run(['runs', '--format', 'csv'])).stdout;
    assert.match(csv, /^\uFEFFrun,kind,outcome,/);
    assert.equal(csv.split('\r\n').length, all.length + 2);
  });

  test('a page and a full scan agree on every filter', async () => {
    await space.record(async (ledger) => {
      for (const [filter, expected] of [
        [{ outcome: ['failed', 'refused'] }, [swapped, failed]],
        [{ outcome: ['incomplete'], kind: ['review'] }, [crashed]],
        [{ kind: ['task'] }, []],
        [{ model: 'second:V2' }, [other]],
        [{ digest: DIGEST.slice(0, 12) }, [other]],
        [{ labels: { build: '7' } }, [failed]],
        [{ labels: { build: '7', team: 'other' } }, []],
        [{ since: '1h' }, all],
        [{ until: '2020' }, []],
      ]) {
        const scanned = [];
        for await (const { state } of selectRuns(await ledger.view(), { filter })) scanned.push(state.run);
        const paged = (await listRuns(ledger, { filter, limit: 100 })).runs.map(({ state }) => state.run);
        assert.deepEqual([scanned, paged], [expected, expected], JSON.stringify(filter));
      }
    });
  });

  test('dates are echoed with their zone, and an ambiguous one is refused', async () => {
    const { stderr } = await space.run(['runs', '--since', '1 March 2026', '--until', '2026-03-31']);
    assert.match(stderr, /at or after 2026-03-01T00:00:00.000Z and before 2026-04-01T00:00:00.000Z \(UTC\)/);
    const refused = await space.run(['runs', '--since', '01/03/2026']);
    assert.deepEqual([refused.code, refused.stdout], [2, '']);
  });

  test('a forged row is not shown, and a deleted one does not hide its run from a full list', async () => {
    const forged = await space.run(['runs', '--limit', '99', ...damaged(`update run_rows set outcome = 'passed'`)]);
    assert.deepEqual([forged.code, forged.stdout], [4, '']);
    assert.deepEqual(await ids('--outcome', 'failed', ...damaged('delete from run_rows')), [failed]);
  });

  test('a run cannot be made to look unfinished by filing its last events elsewhere', async () => {
    const sql = `update events set stream = 'x' where stream = 'run/${failed}' and version > 8;
      update run_rows set outcome = 'incomplete', ended_at = null where run = '${failed}'`;
    const { code, stderr } = await space.run(['runs', '--outcome', 'incomplete', ...damaged(sql)]);
    assert.equal(code, 4);
    assert.match(stderr, /is not filed there/);
  });

  test('a page names an open run that lies too far back to be checked', async () => {
    await recorded(async (ledger) => {
      const open = await recordReview(ledger, { ending: 'crashed' });
      assert.deepEqual((await listRuns(ledger, { limit: 1 })).unscanned, []);
      await ledger.append('noise', Array(4100).fill({ type: 'noise', data: 0 }));
      assert.deepEqual((await listRuns(ledger, { limit: 1 })).unscanned, [open]);
    });
  });

  test('a sample is the lowest hashes of seed and id, from events and not from rows', async () => {
    const drawn = (seed) => all.toSorted((a, b) => (sha256(`${seed}:${a}`) < sha256(`${seed}:${b}`) ? -1 : 1));
    assert.deepEqual(
      await ids('--sample', '3', '--seed', 'mine', ...damaged('delete from run_rows')),
      drawn('mine').slice(0, 3),
    );
    assert.deepEqual(await ids('--sample', '99', '--seed', '2'), drawn('2'));
    assert.equal((await space.run(['runs', '--sample', '3'])).code, 2);
    const edited = damaged(`update events set body = replace(body, '"fail"', '"pass"')`);
    assert.equal((await space.run(['runs', '--sample', '3', '--seed', 's', ...edited])).code, 4);
  });

  test('diff names the controls that differ, and none for the same job', async () => {
    const { changed } = (await space.run(['diff', failed, other, '--json'])).json();
    assert.deepEqual(
      changed.find(({ field }) => field === 'authorization.execution.threads'),
      { field: 'authorization.execution.threads', before: 1, after: 2 },
    );
    assert.ok(changed.some(({ field }) => field === 'evidence.src/b.ts'));
    assert.match((await space.run(['diff', failed, 'latest'])).stdout, /failed\n.+passed\n\nNo control differs/);
  });
});

describe('events', { concurrency: 2 }, () => {
  const until = async (holds) => {
    for (const deadline = Date.now() + 60_000; !holds(); await sleep(20)) assert.ok(Date.now() < deadline);
  };

  test('lists one run or one type, and refuses an edited event', async () => {
    const events = (await space.run(['events', failed, '--json'])).json();
    assert.deepEqual(
      [events[0].type, events.at(-1).type, events.at(-1).version],
      ['run.opened@1', 'run.closed@1', events.length],
    );
    const refusals = (await space.run(['events', '--type', 'run.refused', '--json'])).json();
    assert.deepEqual(
      refusals.map(({ stream }) => stream),
      [`run/${swapped}`],
    );
    const edited = damaged(`update events set body = replace(body, '"fail"', '"pass"')`);
    assert.equal((await space.run(['events', ...edited])).code, 4);
  });

  test('--follow prints what another process appends, and a signal closes the JSON', async (t) => {
    const live = await recorded((ledger) => ledger.append('deploy', [{ type: 'first', data: 1 }]));
    const { child, seen, done } = live.start(['events', '--follow', '--stream', 'deploy', '--json']);
    t.after(() => child.kill('SIGKILL'));
    await until(() => seen.stdout.includes('first'));
    await live.record(async (ledger) => {
      await ledger.append('deploy/other', [{ type: 'aside', data: 2 }]);
      await ledger.append('deploy', [{ type: 'second', data: 3 }]);
    });
    await until(() => seen.stdout.includes('second'));
    child.kill('SIGINT');
    const { code, json } = await done;
    assert.deepEqual([code, json().map(({ data }) => data)], [0, [1, 3]]);
  });

  test('--follow of a run ends with that run', async () => {
    assert.equal((await space.run(['events', failed, '--follow'])).code, 0);
  });
});
