import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { after, before, describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { openLedger } from '../../src/audit/open-ledger.ts';
import { until } from '../support/gateway.ts';
import { needsPostgres, type Postgres, sql, startPostgres } from '../support/postgres.ts';
import { assertSound, event, opened, relay } from './support.ts';

describe('a PostgreSQL ledger under faults', needsPostgres(), () => {
  let server: Postgres;
  before(async () => {
    // Left to these defaults, the server would lose acknowledged commits, and show each writer a stale head.
    server = await startPostgres({
      synchronous_commit: 'off',
      wal_writer_delay: '10s',
      default_transaction_isolation: 'repeatable read',
    });
  });
  after(() => server.stop());

  test('eight processes create one ledger, and lose nothing while the server is killed and restarted', async (t) => {
    const location = server.schema();
    const writers = Array.from({ length: 8 }, (_, index) => {
      const stream = `writer/${index}`;
      const script = fileURLToPath(new URL('appender.mjs', import.meta.url));
      const child = spawn(process.execPath, [script, location, stream], { stdio: ['pipe', 'pipe', 'inherit'] });
      const acknowledged: number[] = [];
      createInterface(child.stdout).on('line', (line) => acknowledged.push(Number(line)));
      t.after(() => child.kill());
      return { stream, child, acknowledged, closed: once(child, 'close') };
    });
    const progress = () => {
      const goals = writers.map(({ acknowledged }) => acknowledged.length + 10);
      return until(() =>
        writers.every(({ child, acknowledged }, index) => {
          assert.equal(child.exitCode, null);
          return acknowledged.length >= goals[index];
        }),
      );
    };
    await progress();
    const ledger = await opened(t, location, { readOnly: true });
    const followed: number[] = [];
    const stop = new AbortController();
    const following = (async () => {
      for await (const { seq } of ledger.subscribe({ signal: stop.signal })) followed.push(seq);
    })();
    for (let kills = 0; kills < 2; kills++) {
      await server.kill();
      await server.start();
      await progress();
    }
    for (const { child } of writers) child.stdin.end();
    for (const { closed } of writers) assert.deepEqual(await closed, [0, null]);

    let size = 1;
    for (const { stream, acknowledged } of writers) {
      const stored = (await ledger.readStream(stream)).map(({ seq, data }) => [seq, data]);
      assert.deepEqual(
        stored,
        acknowledged.map((seq, n) => [seq, n]),
      );
      size += acknowledged.length;
    }
    await assertSound(ledger, size);
    await until(() => followed.length >= size);
    stop.abort();
    await following;
    assert.deepEqual(followed, [...Array(size).keys()]);
  });

  for (const fault of ['lose-commit', 'lose-answer', 'hang'] as const) {
    test(`${fault}: a group is recorded exactly once`, async (t) => {
      const link = await relay(t, server.schema());
      const ledger = await opened(t, link.url, { lockTimeoutMs: 1000 });
      link.faults.push(fault);
      const results = await Promise.all(['a', 'b'].map((stream) => ledger.append(stream, event())));
      assert.deepEqual(link.faults, []);
      assert.deepEqual(
        results,
        [1, 2].map((seq) => ({ seq, version: 1, repeated: false })),
      );
      await assertSound(ledger, 3);
    });
  }

  test('a commit takes two round trips, however many callers share it, and three after another host', async (t) => {
    const location = server.schema();
    const link = await relay(t, location);
    const [ledger, other] = [await opened(t, link.url), await opened(t, location)];
    const roundTrips = async (callers) => {
      link.roundTrips = 0;
      const options = { idempotencyKey: randomUUID() };
      await Promise.all(Array.from({ length: callers }, (_, n) => ledger.append(`stream/${n}`, event(), options)));
      return link.roundTrips;
    };
    await roundTrips(1);
    assert.equal(await roundTrips(32), 2);
    for (const count of [1, 7, 16, 50, 300]) {
      await other.append('other', Array(count).fill(event()[0]));
      assert.equal(await roundTrips(5), 3);
    }
    await assertSound(ledger);
  });

  test('a lock that is held too long is a clear error, after which the ledger goes on', async (t) => {
    const location = server.schema();
    const ledger = await opened(t, location, { lockTimeoutMs: 300 });
    const holder = new pg.Client(location);
    await holder.connect();
    await holder.query(`begin; lock table ${new URL(location).searchParams.get('schema')}.events`);
    await assert.rejects(ledger.append('s', event()), { code: 'ledger-unavailable', message: /holds its lock/ });
    await holder.end();
    assert.equal((await ledger.append('s', event())).seq, 1);
  });

  test('a failed insert fails its commit, although nothing waited for it', async (t) => {
    const location = server.schema();
    const ledger = await opened(t, location);
    await sql(location, "alter table events add check (stream <> 'refused')");
    await assert.rejects(ledger.append('refused', event()), /check constraint/);
    await ledger.append('accepted', event());
    await assertSound(ledger, 2);
  });

  test('a server that stays away is given up on, and used again when it is back', async (t) => {
    const location = server.schema();
    const ledger = await opened(t, location, { lockTimeoutMs: 300 });
    await server.kill();
    try {
      await assert.rejects(ledger.append('s', event()), { code: 'ledger-unavailable' });
      await assert.rejects(openLedger({ location }), { message: /Check that the server is running/ });
    } finally {
      await server.start();
    }
    await ledger.append('s', event());
    await assertSound(ledger, 2);
  });
});
