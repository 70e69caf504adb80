import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { checkRuns, replay } from '../../src/audit/index.ts';
import { Journal } from '../../src/inference/journal.ts';
import { sourceConfig } from '../../src/review/index.ts';
import { parseAuthorization } from '../../src/run/parse-authorization.ts';
import { needs } from '../support/needs.ts';
import { recordReview, reviewFacts } from '../support/runs.ts';
import { project, recorded } from './support.ts';

const files = { 'src/a.ts': 'a\r\n'.repeat(3000), 'src/b.ts': 'export const b = 2;\n' };
const keeping = { disclosure: { retain: 'content' } };

describe('replay', { concurrency: 2 }, () => {
  test('rebuilds every request from the files, asks no daemon, and names a file that differs', async (t) => {
    const space = await project(t, files);
    const receipt = await space.reviewed();
    const asked = space.daemon.received.length;
    space.write('src/later.ts', 'added since');
    const result = (await space.run(['replay', 'latest', '--root', '.', '--json'])).json();
    assert.ok(receipt.requests.length > 1);
    assert.deepEqual(
      [result.ok, result.requests.rebuilt, result.steps.length],
      [true, receipt.requests.length, receipt.asOf.version],
    );
    assert.deepEqual(result.receipt, receipt);
    assert.equal(space.daemon.received.length, asked);

    space.write('src/a.ts', 'edited');
    rmSync(join(space.dir, 'src/b.ts'));
    const { code, stdout } = await space.run(['replay', 'latest', '--root', '.']);
    assert.equal(code, 1);
    assert.match(stdout, /src\/a.ts has changed.+\n.+src\/b.ts was reviewed, and is gone/);
  });

  test('retained content gives the requests and verdicts again, until it is erased', async (t) => {
    const space = await project(t, files, keeping);
    const { run, requests } = await space.reviewed();
    await space.record(async (ledger) => {
      const all = { requests: requests.length, replies: requests.length };
      const kept = await replay(ledger, run);
      assert.deepEqual(
        [kept.requests.from, kept.retained],
        ['retained-content', { ...all, gone: { requests: 0, replies: 0 } }],
      );
      await ledger.erase([run], { reason: 'test' });
      const erased = await replay(ledger, run);
      assert.deepEqual([erased.ok, erased.requests.rebuilt, erased.retained.replies], [true, 0, 0]);
      assert.deepEqual([erased.receipt, erased.retained.gone], [kept.receipt, all]);
    });
    assert.match((await space.run(['replay', run])).stdout, /Content was erased on .+: test\n.+no longer rechecked/);
  });

  test('a change is rebuilt from its commits, whatever is checked out', needs('git'), async (t) => {
    const space = await project(t, { ...files, 'src/old.ts': 'old\n'.repeat(20), '.gitignore': '.vouchlog' });
    space.git('init', '-q');
    space.commit();
    space.write('src/a.ts', 'edited\n');
    space.git('mv', 'src/old.ts', 'src/new.ts');
    space.git('rm', '-q', 'src/b.ts');
    space.commit();
    const { run, requests } = await space.reviewed({ diff: { base: 'HEAD~1' } });
    space.git('checkout', '-q', 'HEAD~1');
    const result = await space.record((ledger) => replay(ledger, run, { root: space.dir }));
    assert.equal(result.requests.rebuilt, requests.length);
  });

  test('a source-config run needs its own candidate', async (t) => {
    const space = await project(t, { ...files, 'c.json': '{"a":1}', 'schema.json': '{}' });
    const [config, schema] = ['c.json', 'schema.json'].map((name) => join(space.dir, name));
    const { run, requests } = await space.reviewed({ config, schema }, sourceConfig);
    await space.record(async (ledger) => {
      const replayed = (more) => replay(ledger, run, { root: space.dir, ...more });
      assert.match((await replayed({})).requests.reason, /give --config/);
      assert.equal((await replayed({ config })).requests.rebuilt, requests.length);
      assert.equal((await replayed({ config: schema })).ok, false);
    });
  });

  test('a sealed run whose requests are not those of its evidence fails', async () => {
    const space = await recorded((ledger) => recordReview(ledger), { 'src/a.ts': 'a' });
    const { code, stderr } = await space.run(['replay', 'latest', '--root', '.']);
    assert.equal(code, 4);
    assert.match(stderr, /request 1 is not what it gives/);
  });

  test('a sealed run whose verdict or options are not those of its retained bytes fails', async (t) => {
    const space = await project(t, { 'src/b.ts': 'b' }, keeping);
    const { run } = await space.reviewed();
    await space.record(async (ledger) => {
      const view = await ledger.view();
      const facts = (await view.stream(`run/${run}`)).slice(2, -1).map(({ type, data }) => ({ type, data }));
      const content = new Map();
      for (const hash of JSON.stringify(facts).match(/[0-9a-f]{64}/g)) content.set(hash, await view.content(run, hash));
      const rewritten = async (edit) => {
        const entries = JSON.parse(edit(JSON.stringify(facts)));
        const authorization = parseAuthorization(space.authorization);
        return replay(ledger, (await Journal.open(ledger, { kind: 'review', authorization, entries, content })).run);
      };
      await assert.rejects(
        rewritten((text) => text.replace('"verdict":"pass"', '"verdict":"inconclusive"')),
        /retained reply/,
      );
      await assert.rejects(
        rewritten((text) => text.replace('"num_predict":256', '"num_predict":255')),
        /options/,
      );
      await assert.rejects(checkRuns(ledger, { runs: ['latest'] }), /options/);
    });
  });

  test('sealed but illegal histories fail', async () => {
    const f = reviewFacts();
    const start = [f.opened, f.authorized, ...f.plan];
    const sent = [...start, f.preflight(), f.daemon(), f.attempt()];
    const busy = f.ended({ status: 503, reply: null });
    const expired = reviewFacts({ ...f.authorized.data.document, expiresAt: '2020-01-01T00:00:00Z' }).authorized;
    const histories = {
      'no preflight': [...start, f.attempt()],
      'no postflight': [...sent, f.ended(), f.accepted()],
      'a retry with another hash': [...sent, busy, f.preflight(), f.attempt(0, { sha256: 'a'.repeat(64) })],
      'an attempt after expiry': sent.with(1, expired),
    };
    const space = await recorded(async (ledger) => {
      for (const [index, [what, events]] of Object.entries(histories).entries()) {
        const run = `01J0000000000000000000000${index}`;
        await ledger.record(`run/${run}`, 0, () => ({ events }));
        await assert.rejects(replay(ledger, run), { code: 'integrity-broken', message: /breaks the rules/ }, what);
      }
    });
    assert.equal((await space.run(['replay', 'latest'])).code, 4);
  });
});
