import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import fc from 'fast-check';
import { openLedger } from '../../src/audit/open-ledger.ts';
import { backup } from '../../src/audit/verify/backup.ts';
import { rebuild } from '../../src/audit/verify/rebuild.ts';
import { readReceipt } from '../../src/ledger/load-run.ts';
import { readErasures, readRun } from '../../src/ledger/read-run.ts';
import { recover } from '../../src/ledger/recover.ts';
import { verbatim } from '../../src/ledger/statements.ts';
import { ConnectionLost } from '../../src/ledger/store.ts';
import { checkInclusion } from '../../src/proof/merkle-proofs.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { runEvents } from '../../src/run/events.ts';
import { parseAuthorization } from '../../src/run/parse-authorization.ts';
import { tempDir } from '../support/cli.ts';
import { authorizationFor, recordReview } from '../support/runs.ts';
import { startWriter } from '../support/writer.ts';

export interface StoreUnderTest {
  /** A location that holds no ledger yet. */
  location(): string | Promise<string>;
  /** Runs SQL as the store's owner, with the guards on `events` off for the while. */
  tamper(location: string, sql: string): void | Promise<void>;
}

const event = (data: unknown = {}) => ({ type: 'noted', data });
const many = (count) => Array.from({ length: count }, (_, n) => event({ n }));
const codes = ({ problems }) => [...new Set(problems.map(({ code }) => code))];
const retaining = authorizationFor({ disclosure: { retain: 'content' } });

async function collect(iterable) {
  const all = [];
  for await (const item of iterable) all.push(item);
  return all;
}

/** What every store must do alike. */
export function conformance(name: string, store: StoreUnderTest, options = {}) {
  /** A test with a new ledger. `open` opens it again; all are closed afterwards. */
  const it = (title, body) =>
    test(title, async (t) => {
      const location = await store.location();
      const open = async (more = {}) => {
        const ledger = await openLedger({ location, ...more });
        t.after(() => ledger.close());
        return ledger;
      };
      await body({ ledger: await open(), open, location, tamper: (sql) => store.tamper(location, sql) });
    });

  describe(`${name}: appending`, options, () => {
    it('gives events back as they were appended', async ({ ledger, open }) => {
      const data = { text: 'é😀\u0000"\\', list: [1.5, null, true] };
      assert.deepEqual(await ledger.append('a/1', [event(data), event(null)], { idempotencyKey: 'k' }), {
        seq: 2,
        version: 2,
        repeated: false,
      });
      const [{ id, time, ...first }, second] = await (await open({ readOnly: true })).readStream('a/1');
      assert.deepEqual(first, { seq: 1, stream: 'a/1', version: 1, type: 'noted', data, idempotencyKey: 'k' });
      assert.match(id, /^[0-9A-Z]{26}$/);
      assert.equal(new Date(time).toISOString(), time);
      assert.equal(second.data, null);
      assert.deepEqual(await ledger.readStream('a/2'), []);
      assert.deepEqual(
        (await collect(ledger.readAll({ from: 1 }))).map(({ seq }) => seq),
        [1, 2],
      );
      assert.deepEqual(codes(await ledger.verify()), []);
    });

    it('agrees with a model, for any calls on two writers in any grouping', async ({ ledger, open }) => {
      const writers = [ledger, await open()];
      const call = fc.record({
        stream: fc.nat(2),
        count: fc.integer({ min: 1, max: 3 }),
        expectedVersion: fc.option(fc.nat(4), { nil: undefined }),
        key: fc.option(fc.nat(2), { nil: undefined }),
      });
      let round = 0;
      await fc.assert(
        fc.asyncProperty(
          fc.array(fc.tuple(fc.nat(1), fc.array(call, { maxLength: 6 })), { maxLength: 4 }),
          async (groups) => {
            const prefix = `s${round++}/`;
            const versions = [0, 0, 0];
            const keys = new Map();
            const predict = ({ stream, count, expectedVersion, key }) => {
              const earlier = key === undefined ? undefined : keys.get(`${stream} ${key}`);
              if (earlier) return earlier.count === count ? earlier.version : 'idempotency-conflict';
              if (expectedVersion !== undefined && expectedVersion !== versions[stream]) return 'version-conflict';
              versions[stream] += count;
              keys.set(`${stream} ${key}`, { count, version: versions[stream] });
              return versions[stream];
            };
            for (const [writer, calls] of groups) {
              const results = calls.map(({ stream, count, expectedVersion, key }) =>
                writers[writer]
                  .append(prefix + stream, many(count), { expectedVersion, idempotencyKey: key?.toString() })
                  .then(
                    ({ version }) => version,
                    ({ code }) => code,
                  ),
              );
              assert.deepEqual(await Promise.all(results), calls.map(predict));
            }
            for (const [stream, version] of versions.entries())
              assert.equal((await ledger.readStream(prefix + stream)).length, version);
          },
        ),
        { seed: 7, numRuns: 40 },
      );
      assert.deepEqual(codes(await ledger.verify()), []);
    });

    it('fails a bad request alone, and whole', async ({ ledger }) => {
      const unstorable = () => ({ events: [event()], row: { run: 'x', kind: null } });
      const results = await Promise.allSettled([
        ledger.append('a', [event()]),
        ledger.append('b', [event(), event('é'.repeat(33_000))]),
        ledger.record('c', 0, () => assert.fail('no')),
        ledger.record('d', 0, unstorable),
        ledger.append('a', [event()]),
      ]);
      assert.deepEqual(
        results.map(({ status }) => status),
        ['fulfilled', 'rejected', 'rejected', 'rejected', 'fulfilled'],
      );
      assert.match(results[1].reason.message, /limit is 65535/);
      const { ok, size } = await ledger.verify();
      assert.deepEqual({ ok, size }, { ok: true, size: 3 });
    });

    it("refuses the product's own streams and types, and what JSON would change", async ({ ledger }) => {
      const own = [
        ...Object.keys(runEvents),
        'suite.planned@1',
        'ledger.created@1',
        'key.rotated@1',
        'authorization.revoked@1',
        'content.erased@1',
      ];
      const calls = [
        ...['run/1', 'suite/1', 'erasure/1', 'vouchlog/control', '', 'a\nb', 7].map((stream) => [stream, [event()]]),
        ...[...own, '', undefined].map((type) => ['a', [{ type, data: {} }]]),
        ...[NaN, 1n, new Map(), new Date(), '\ud800', [undefined]].map((data) => ['a', [event(data)]]),
        ['a', []],
        ['a', [{ type: 'noted' }]],
        ['a', [{ ...event(), metadata: {} }]],
        ['a', [event()], { expectedVersion: '0' }],
      ];
      for (const call of calls) await assert.rejects(ledger.append(...call), { code: 'invalid-input' });
      assert.equal((await ledger.append('runs/1', [{ type: 'deploy.approved@1', data: {} }])).seq, 1);
    });

    it('finishes what was asked before close, and refuses what comes after', async ({ ledger, open }) => {
      const pending = ledger.append('a', [event()]);
      await ledger.close();
      assert.equal((await pending).version, 1);
      await assert.rejects(ledger.append('a', [event()]), { code: 'ledger-unavailable' });
      await assert.rejects(ledger.readStream('a'), { code: 'ledger-unavailable' });
      assert.equal((await (await open()).readStream('a')).length, 1);
    });

    for (const committed of [true, false])
      it(`neither loses nor repeats a group when the connection drops ${committed ? 'after' : 'before'} its commit`, async ({
        ledger,
      }) => {
        const { write } = ledger.store;
        ledger.store.write = async (work) => {
          ledger.store.write = write;
          await ledger.store.write(async (transaction) => {
            await work(transaction);
            if (!committed) throw new ConnectionLost('lost');
          });
          throw new ConnectionLost('lost');
        };
        const results = await Promise.all([ledger.append('a', [event()]), ledger.append('a', [event()])]);
        assert.deepEqual(
          results.map(({ version }) => version),
          [1, 2],
        );
        assert.equal((await ledger.append('a', [event()])).seq, 3);
        assert.deepEqual(codes(await ledger.verify()), []);
      });

    it('lets a subscriber follow another writer, with nothing skipped', async ({ ledger, open }) => {
      const controller = new AbortController();
      await ledger.append('a', many(600));
      const seen = [];
      for await (const { seq } of (await open({ readOnly: true })).subscribe({ from: 5, signal: controller.signal })) {
        seen.push(seq);
        if (seq === 600) ledger.append('b', many(3));
        if (seq === 603) controller.abort();
      }
      assert.deepEqual(
        seen,
        Array.from({ length: 599 }, (_, n) => n + 5),
      );
    });

    test('processes that create and write at once end with one ledger, one key and every event', async () => {
      const location = await store.location();
      const home = tempDir();
      const writers = ['a', 'b', 'c', 'd'].map((writer) => startWriter(location, writer, 40, { VOUCHLOG_HOME: home }));
      const results = await Promise.all(writers.map(({ done }) => done));
      assert.deepEqual(
        results.map(({ code }) => code),
        [0, 0, 0, 0],
      );
      const ledger = await openLedger({ location, home, readOnly: true });
      const events = await ledger.readStream('shared');
      const verified = await ledger.verify();
      await ledger.close();
      assert.deepEqual([verified.problems, verified.size], [[], 161]);
      assert.equal([...ledger.keyring.signers()].length, 1);
      for (const { seq, ...data } of results.flatMap(({ acknowledged }) => acknowledged))
        assert.deepEqual(events[seq - 1].data, data);
    });
  });

  describe(`${name}: the sealed view`, options, () => {
    it('proves streams, scans and single events, and stays at its seal', async ({ ledger }) => {
      await Promise.all(many(1100).map((one, n) => ledger.append(`s/${n % 7}`, [one])));
      const view = await ledger.view();
      const all = await collect(ledger.readAll());
      await ledger.append('s/3', many(20));
      const plain = (events) => events.map(({ body: _body, leaf: _leaf, ...rest }) => rest);
      const third = all.filter(({ stream }) => stream === 's/3');
      assert.deepEqual(plain(await view.stream('s/3')), third);
      assert.deepEqual(plain((await collect(view.scan())).flat()), all);
      const tail = (await collect(view.scan({ from: 500, to: 1030, streamPrefix: 's/3', newestFirst: true }))).flat();
      assert.deepEqual(plain(tail), third.filter(({ seq }) => seq >= 500 && seq < 1030).reverse());
      for (const { seq, leaf } of tail) assert.ok(checkInclusion(leaf, seq, await view.inclusionProof(seq), view.seal));
      await assert.rejects(view.inclusionProof(1101), { code: 'not-found' });
    });

    it('finds a run by id, prefix and "latest"', async ({ ledger }) => {
      await assert.rejects(readRun(await ledger.view(), 'latest'), { code: 'not-found' });
      const first = await recordReview(ledger);
      const last = await recordReview(ledger, { ending: 'crashed' });
      await ledger.append('a', [event({ stream: 'run/decoy', version: 1 })]);
      const view = await ledger.view();
      assert.equal((await readRun(view, 'latest')).run, last);
      assert.equal((await readRun(view, first.slice(0, 20).toLowerCase())).run, first);
      await assert.rejects(readRun(view, '0'), /several run ids/);
      await assert.rejects(readRun(view, '7Z'), { code: 'not-found' });
      await assert.rejects(readRun(view, '%'), { code: 'invalid-input' });
    });

    it('pages and filters the projection', async ({ ledger }) => {
      const runs = [];
      for (const [ending, commit] of [
        ['pass', 'a'],
        ['fail', 'a"b'],
        ['pass', 'ab'],
        ['swapped', 'a'],
      ])
        runs.push(await recordReview(ledger, { ending, labels: { commit, 'x.commit': 'z' } }));
      const found = async (query) =>
        (await ledger.runRows({ limit: 10, ...query })).map(({ run }) => runs.indexOf(run));
      assert.deepEqual(await found({}), [3, 2, 1, 0]);
      assert.deepEqual(await found({ before: (await ledger.runRows({ limit: 2 }))[1].seq }), [1, 0]);
      assert.deepEqual(await found({ where: { outcome: ['passed', 'refused'] }, labels: { commit: 'a' } }), [3, 0]);
      assert.deepEqual(await found({ labels: { commit: 'a"b' } }), [1]);
      assert.deepEqual(await found({ labels: { commit: 'z' } }), []);
      assert.deepEqual(await found({ runPrefix: runs[2].slice(0, 20), since: '2000', until: '2999' }), [2]);
    });

    it('answers the questions of an auditor in SQL', async ({ ledger }) => {
      const passed = await recordReview(ledger, {
        authorization: retaining,
        files: { 'src/a.ts': 'a', 'src/b.ts': 'b' },
      });
      const failed = await recordReview(ledger, { ending: 'fail' });
      const swapped = await recordReview(ledger, { ending: 'swapped' });
      const crashed = await recordReview(ledger, { ending: 'crashed' });
      await ledger.revoke(parseAuthorization(retaining).id, { reason: 'Withdrawn', by: 'security' });
      const revoked = await recordReview(ledger, { authorization: retaining });
      const rows = async (sql) => (await ledger.store.select(verbatim(sql))).map((row) => row.map(String).join(' '));
      assert.deepEqual(
        await rows(
          'select run, request, num_gpu, num_thread, completion, status from attempts where observed_digest = approved_digest order by seq',
        ),
        [
          `${passed} 0 0 1 confirmed 200`,
          `${passed} 1 0 1 confirmed 200`,
          `${failed} 0 0 1 confirmed 200`,
          `${swapped} 0 0 1 confirmed 200`,
          `${crashed} 0 0 1 unconfirmed null`,
        ],
      );
      assert.deepEqual(await rows('select run, stage, digest from identity_observations where digest_matches = 0'), [
        `${swapped} postflight ${sha256('another model')}`,
      ]);
      assert.deepEqual(await rows('select run, code from refusals order by seq'), [
        `${swapped} identity-changed`,
        `${revoked} authorization-revoked`,
      ]);
      assert.deepEqual(await rows('select run, outcome, blocking from verdicts order by outcome'), [
        `${failed} failed 1`,
        `${passed} passed 0`,
      ]);
      assert.deepEqual(
        await rows('select run, approved_by, in_force from authorizations where revoked_at is not null order by seq'),
        [`${passed} release-engineering 1`, `${revoked} release-engineering 0`],
      );
      assert.deepEqual(await rows('select revoked_by, reason from revocations'), ['security Withdrawn']);
      const sightings = "select run, content from evidence where path = 'src/a.ts' order by seq limit 2";
      assert.deepEqual(await rows(sightings), [`${passed} kept`, `${failed} never-kept`]);
      await ledger.erase([passed], { reason: 'Asked', by: 'privacy' });
      assert.deepEqual(await rows(sightings), [`${passed} erased`, `${failed} never-kept`]);
      assert.deepEqual(await rows('select run, erased_by, reason from erasures'), [`${passed} privacy Asked`]);
    });
  });

  describe(`${name}: control and care`, options, () => {
    it('stops a revoked authorization in a writer that is already open, and not before', async ({ ledger, open }) => {
      const other = await open();
      const before = await recordReview(other);
      const { id } = parseAuthorization(authorizationFor());
      const revocation = await ledger.revoke(id, { reason: 'Withdrawn' });
      assert.deepEqual(await other.revoke(id, { reason: 'Again' }), revocation);
      assert.equal((await readReceipt(ledger, await recordReview(other))).refusal.code, 'authorization-revoked');
      assert.equal((await readReceipt(ledger, before)).outcome, 'passed');
      assert.deepEqual(codes(await ledger.verify()), []);
    });

    for (const [how, sql] of [
      ['deleted', 'delete from events where seq = 1'],
      ['filed elsewhere', "update events set stream = 'x' where seq = 1"],
    ])
      it(`does not bring an approval back when its revocation is ${how}`, async ({ ledger, open, tamper }) => {
        await ledger.revoke(parseAuthorization(authorizationFor()).id, { reason: 'Withdrawn' });
        await ledger.append('a', many(40));
        await tamper(sql);
        await assert.rejects(open(), { code: 'integrity-broken' });
        await assert.rejects(ledger.view(), { code: 'integrity-broken' });
      });

    it('erases one run and leaves its receipt, and the same bytes in another run', async ({ ledger }) => {
      const [gone, kept] = [
        await recordReview(ledger, { authorization: retaining }),
        await recordReview(ledger, { authorization: retaining }),
      ];
      const receipt = await readReceipt(ledger, gone);
      await assert.rejects(ledger.erase([gone, 'NONE'], { reason: 'Asked' }), { code: 'not-found' });
      assert.deepEqual(await ledger.erase([gone], { reason: 'Asked' }), [
        { run: gone, throughVersion: receipt.asOf.version, items: 3, bytes: 19 },
      ]);
      const view = await ledger.view();
      assert.equal(await view.content(gone, sha256('a')), undefined);
      assert.equal(String(await view.content(kept, sha256('a'))), 'a');
      assert.deepEqual(
        (await readErasures(view, gone)).map(({ reason }) => reason),
        ['Asked'],
      );
      assert.deepEqual(await readReceipt(ledger, gone), receipt);
      assert.deepEqual(codes(await ledger.verify()), []);
    });

    it('rotates under an open writer, and the first key alone still verifies', async ({ ledger, open }) => {
      const home = tempDir();
      const other = await open();
      await other.append('a', many(20));
      const { retired } = await ledger.rotateKey();
      await other.append('a', many(20));
      const { key } = await other.rotateKey();
      for (const trusted of [retired, key]) {
        const auditor = await open({ readOnly: true, home, key: trusted });
        assert.equal((await auditor.verify()).key, key);
        assert.equal((await auditor.view()).control.keys.length, 3);
      }
      await assert.rejects(open({ home, key: retired }), { code: 'signing-key-missing' });
    });

    it('trusts no key that is found only in the ledger', async ({ ledger, open }) => {
      const stranger = await open({ readOnly: true, home: tempDir() });
      const { text } = (await ledger.view()).control.key;
      await assert.rejects(stranger.view(), (error) => error.code === 'untrusted-key' && error.message.includes(text));
      assert.deepEqual(codes(await stranger.verify()), ['untrusted-key']);
    });

    for (const [what, sql, code] of [
      ['an edited body', `update events set body = replace(body, '"n":38', '"n":83')`, 'event-altered'],
      ['a cut tail', 'delete from events where seq = 40', 'event-missing'],
      ['a missing node', 'delete from tree_nodes', 'tree-node-mismatch'],
    ])
      it(`names ${what} at the right edge, and no new writer extends it`, async ({ ledger, open, tamper }) => {
        await ledger.append('a', many(40));
        await tamper(sql);
        assert.deepEqual(codes(await ledger.verify()), [code]);
        await assert.rejects(open(), { code: 'integrity-broken' });
      });

    it('rebuilds the projection and the tree, and leaves the seal as it was', async ({ ledger, location, tamper }) => {
      for (const ending of ['pass', 'fail', 'crashed']) await recordReview(ledger, { ending });
      await ledger.rotateKey();
      const [rows, { seal }] = [await ledger.runRows({ limit: 9 }), await ledger.view()];
      await tamper("update run_rows set outcome = 'passed'; delete from tree_nodes");
      const { repaired, problems, runs } = await rebuild({ location });
      assert.deepEqual(
        [codes({ problems: repaired }), problems, runs],
        [['tree-node-mismatch', 'projection-mismatch'], [], 3],
      );
      assert.deepEqual(await ledger.runRows({ limit: 9 }), rows);
      assert.deepEqual((await ledger.view()).seal, seal);
    });

    it('backs up and verifies while another process writes', async ({ ledger, location, open }) => {
      await recordReview(ledger, { authorization: retaining });
      const writer = startWriter(location, 'w', Infinity);
      const file = join(tempDir(), 'backup.db');
      try {
        await writer.writing;
        const { seal } = await backup(ledger, { file });
        assert.deepEqual(codes(await ledger.verify({ extends: seal })), []);
        assert.equal((await (await open({ location: file, readOnly: true })).verify()).seal, seal);
        await assert.rejects(backup(ledger, { file }), /exists already/);
      } finally {
        writer.child.kill();
        await writer.done;
      }
    });

    it('recovers from damage with the revocations carried over', async ({ ledger, open, location, tamper }) => {
      const revocation = await ledger.revoke(parseAuthorization(authorizationFor()).id, { reason: 'Withdrawn' });
      await ledger.append('a', many(3));
      const { seal } = await ledger.view();
      await ledger.close();
      await tamper('delete from events where seq = 4');
      const { origin, cited } = await recover({ location, reason: 'A cut tail' });
      assert.notEqual(origin, seal.origin);
      assert.deepEqual(cited, [seal.note]);
      const successor = await open();
      assert.deepEqual((await successor.view()).control.revocations.get(revocation.authorization), revocation);
      assert.equal((await readReceipt(successor, await recordReview(successor))).refusal.code, 'authorization-revoked');
      assert.deepEqual(codes(await successor.verify()), []);
      assert.match((await successor.verify({ extends: seal.note })).problems[0].message, /succeeded it/);
    });
  });
}
