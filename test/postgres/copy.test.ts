import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { copyLedger } from '../../src/audit/copy-ledger.ts';
import { readReceipt } from '../../src/ledger/load-run.ts';
import { selectLeaves } from '../../src/ledger/statements.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { tempDir } from '../support/cli.ts';
import { needsPostgres, type Postgres, sql, startPostgres } from '../support/postgres.ts';
import { recordReview } from '../support/runs.ts';
import { assertSound, event, opened, retaining, tamper } from './support.ts';

describe('copy', needsPostgres(), () => {
  let server: Postgres;
  before(async () => {
    server = await startPostgres();
  });
  after(() => server.stop());

  const places = { file: async () => join(tempDir(), 'ledger.db'), server: () => server.schema() };
  const sealOf = async (ledger) => (await ledger.view()).seal.note;

  /** An `onStage` that holds the copying up, before it reads that batch of events, until `work` is done. */
  const beforeBatch = ({ store }, batch: number, work) => {
    const { select } = store;
    let batches = 0;
    return (stage) => {
      if (stage === 'Copying')
        store.select = async (statement, ...parameters) => {
          if (statement === selectLeaves && batches++ === batch) await work();
          return select.call(store, statement, ...parameters);
        };
    };
  };

  for (const [from, into] of [
    ['file', 'server'],
    ['server', 'file'],
  ]) {
    test(`from a ${from} to a ${into}: the same seal and receipts, and later only what is new`, async (t) => {
      const [source, to] = [await opened(t, await places[from]()), await places[into]()];
      const runs = [await recordReview(source, { authorization: retaining })];
      runs.push(await recordReview(source, { ending: 'crashed' }));
      await source.append('s', Array(1100).fill(event()[0]), { idempotencyKey: 'k' });
      await source.rotateKey();
      const first = await copyLedger(source, { to });
      assert.equal(first.copied, first.size);
      const copy = await opened(t, to, { readOnly: true });
      assert.equal(await sealOf(copy), await sealOf(source));
      const content = async () => (await copy.view()).content(runs[0], sha256('a'));
      assert.equal(String(await content()), 'a');

      await source.erase([runs[0]], { reason: 'asked for' });
      runs.push(await recordReview(source, { ending: 'fail', authorization: retaining }));
      const second = await copyLedger(source, { to });
      assert.equal(second.copied, second.size - first.size);
      assert.equal(await sealOf(copy), await sealOf(source));
      assert.equal(await content(), undefined);
      for (const run of runs) assert.deepEqual(await readReceipt(copy, run), await readReceipt(source, run));
      assert.equal((await copyLedger(source, { to })).copied, 0);

      const successor = await opened(t, to);
      assert.equal((await successor.append('s', Array(1100).fill(event()[0]), { idempotencyKey: 'k' })).repeated, true);
      await successor.append('s', event());
      await assertSound(successor, second.size + 1);
    });

    test(`from a ${from} to a ${into}: another ledger, a newer copy and a fork are refused untouched`, async (t) => {
      const source = await opened(t, await places[from]());
      const [other, to] = [await places[into](), await places[into]()];
      await copyLedger(source, { to });
      const [stranger, copy] = [await opened(t, other), await opened(t, to)];
      await copy.append('s', event('here'));
      const seals = [await sealOf(stranger), await sealOf(copy)];
      await assert.rejects(copyLedger(source, { to: other }), { code: 'invalid-input', message: /different history/ });
      await assert.rejects(copyLedger(source, { to }), { code: 'invalid-input', message: /ahead of the source/ });
      for (let more = 0; more < 2; more++) {
        await source.append('s', event('there'));
        await assert.rejects(copyLedger(source, { to }), { code: 'integrity-broken', message: /forked/ });
      }
      assert.deepEqual([await sealOf(stranger), await sealOf(copy)], seals);
    });

    test(`from a ${from} to a ${into}: a first writer starts in the middle, and the copy has what it did`, async (t) => {
      const location = await places[from]();
      const earlier = await opened(t, location);
      const run = await recordReview(earlier, { authorization: retaining });
      await earlier.append('s', Array(600).fill(event()[0]));
      await earlier.close();
      const [source, to] = [await opened(t, location, { readOnly: true }), await places[into]()];
      const onStage = beforeBatch(source, 1, async () => {
        const writer = await opened(t, location);
        await writer.erase([run], { reason: 'asked for' });
        await recordReview(writer, { authorization: retaining });
        await writer.close();
      });
      const { seal } = await copyLedger(source, { to, onStage });
      assert.equal(seal, await sealOf(source));
      const copy = await opened(t, to, { readOnly: true });
      assert.equal(await (await copy.view()).content(run, sha256('a')), undefined);
      assert.equal((await copy.verify()).runs, 2);
    });

    test(`from a ${from} to a ${into}: writers and erasures go on meanwhile`, async (t) => {
      const source = await opened(t, await places[from]());
      await source.append('s', Array(2000).fill(event()[0]));
      let copying = true;
      const writing = (async () => {
        while (copying) await source.erase([await recordReview(source, { authorization: retaining })], { reason: 'r' });
      })();
      const to = await places[into]();
      const { size } = await copyLedger(source, { to }).finally(() => {
        copying = false;
        return writing;
      });
      await assertSound(await opened(t, to, { readOnly: true }), size);
    });
  }

  test('a damaged source, or one sealed by a stranger, makes no target', async (t) => {
    const [location, to] = [server.schema(), await places.file()];
    const source = await opened(t, location);
    await source.append('s', event('honest'));
    const stranger = await opened(t, location, { readOnly: true, home: tempDir() });
    await assert.rejects(copyLedger(stranger, { to }), { code: 'untrusted-key' });
    await tamper(location, "update events set body = replace(body, 'honest', 'forged')");
    await assert.rejects(copyLedger(source, { to }), { code: 'integrity-broken', message: /Nothing was copied/ });
    assert.equal(existsSync(to), false);
  });

  test('a source that is altered after its verification leaves the target empty', async (t) => {
    const [location, to] = [server.schema(), server.schema()];
    const source = await opened(t, location);
    await source.append('s', Array(600).fill(event('honest')[0]));
    const onStage = beforeBatch(source, 1, () =>
      tamper(location, "update events set body = replace(body, 'honest', 'forged') where seq = 550"),
    );
    await assert.rejects(copyLedger(source, { to, onStage }), { code: 'integrity-broken' });
    assert.deepEqual(await sql(to, 'select from pg_tables where schemaname = current_schema()'), []);
  });

  test('a ledger is not copied onto itself', async (t) => {
    const to = await places.file();
    await assert.rejects(copyLedger(await opened(t, to), { to }), { code: 'invalid-input', message: /itself/ });
  });
});
