import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { openLedger } from '../../src/audit/open-ledger.ts';
import { rebuild } from '../../src/audit/verify/rebuild.ts';
import { projectRoot } from '../support/cli.ts';
import { needsPostgres, type Postgres, sql, startPostgres } from '../support/postgres.ts';
import { recordReview } from '../support/runs.ts';
import { assertSound, event, opened, retaining, tamper } from './support.ts';

describe('a ledger on a PostgreSQL server', needsPostgres(), () => {
  let server: Postgres;
  before(async () => {
    server = await startPostgres();
  });
  after(() => server.stop());

  test('each schema is a ledger of its own, whatever the search path of the database', async (t) => {
    const url = await server.database();
    await sql(url, `alter database ${new URL(url).pathname.slice(1)} set search_path = team_a`);
    const ledgers = await Promise.all(['', '?schema=team_a', '?schema=user'].map((query) => opened(t, url + query)));
    for (const [index, ledger] of ledgers.entries()) for (let n = 0; n < index; n++) await ledger.append('s', event());
    for (const [index, ledger] of ledgers.entries()) await assertSound(ledger, index + 1);
  });

  test("reading creates nothing, and recording leaves another program's schema alone", async () => {
    const url = await server.database();
    await assert.rejects(openLedger({ location: `${url}?schema=absent`, readOnly: true }), /nothing has been recorded/);
    assert.deepEqual(await sql(url, "select from pg_namespace where nspname = 'absent'"), []);
    await sql(url, 'create table events (id int)');
    await assert.rejects(openLedger({ location: url }), { code: 'ledger-unavailable', message: /\?schema=/ });
  });

  for (const [what, clauses] of [
    ['a collation that ignores punctuation', "locale_provider icu icu_locale 'en-u-ka-shifted'"],
    ['the encoding SQL_ASCII', "encoding 'SQL_ASCII'"],
  ]) {
    test(`names, text and NUL characters survive ${what}`, async (t) => {
      const url = await server.database(`template template0 ${clauses}`);
      const ledger = await opened(t, url);
      const names = ['a/B', 'a/a', 'a/é', 'a/😀'];
      const data = { text: 'nul \0 and \\u0000 and 😀' };
      for (const name of [...names, 'A/a', 'aa', 'a.b']) await ledger.append(name, event(data));
      assert.deepEqual(await (await ledger.view()).streamNames('a/', 10), names);
      assert.deepEqual((await ledger.readStream('a/😀'))[0].data, data);
      await recordReview(ledger, { files: { 'src/\0\\u0000é.ts': 'a' } });
      assert.deepEqual(await sql(url, 'select path, bytes from evidence'), [
        { path: 'src/\ufffd\\u0000é.ts', bytes: 1 },
      ]);
      await assertSound(ledger);
    });
  }

  test('a database that cannot hold all text is refused before anything is made', async () => {
    const location = await server.database("template template0 encoding 'LATIN1'");
    await assert.rejects(openLedger({ location }), { code: 'ledger-unavailable', message: /encoding LATIN1/ });
  });

  test('even the owner cannot change events by accident', async (t) => {
    const url = server.schema();
    await opened(t, url);
    for (const change of [
      "update events set type = 'x'",
      'delete from events',
      'truncate events',
      "insert into events select * from events on conflict (seq) do update set type = 'x'",
    ])
      await assert.rejects(sql(url, change), /append-only/);
  });

  test('a writer that is open does not sign on after the newest event has been cut off', async (t) => {
    const url = server.schema();
    const ledger = await opened(t, url);
    await ledger.append('s', event());
    await tamper(url, 'delete from events where seq = 1');
    await assert.rejects(ledger.append('s', event()), { code: 'integrity-broken' });
  });

  test('verify names each change to the schema, and rebuild undoes it', async (t) => {
    const location = server.schema();
    const ledger = await opened(t, location);
    await recordReview(ledger);
    await sql(location, 'create view mine as select 1; create index by_type on events (type)');
    await assertSound(ledger);
    for (const [change, finding] of [
      ['alter table events disable trigger events_no_change', 'The trigger events_no_change has been changed.'],
      ['drop index events_by_stream', 'The index events_by_stream is missing.'],
      ['alter table tree_nodes set unlogged', 'The table tree_nodes has been changed.'],
      ['alter table run_rows rename to gone', 'The view runs has been changed.'],
      ['drop table gone; alter view refusals rename code to kode', 'The view refusals has been changed.'],
      ['create rule drop_it as on insert to events do instead nothing', 'The rule drop_it is not part of a ledger.'],
      [
        'create or replace function events_refuse_change() returns trigger language plpgsql as $$ begin return null; end $$',
        'The function events_refuse_change has been changed.',
      ],
      [
        `create or replace view runs as select run, kind, outcome, started_at, ended_at, model, digest, authorization_id,
          approved_by, refusal, labels, seq from run_rows where outcome <> 'failed'`,
        'The view runs has been changed.',
      ],
    ]) {
      await sql(location, change);
      const { repaired, problems } = await rebuild({ location });
      assert.ok(
        repaired.some(({ message }) => message === finding),
        `${change}: ${JSON.stringify(repaired)}`,
      );
      assert.deepEqual(problems, []);
    }
  });

  test('verify finds an index that lacks a row, and rebuild refills it', async (t) => {
    const location = server.schema();
    const ledger = await opened(t, location);
    const maintain = (on) =>
      sql(
        location,
        `update pg_index set indisready = ${on}, indisvalid = ${on} where indexrelid = 'events_by_idempotency'::regclass`,
      );
    await maintain(false);
    await ledger.append('s', event(), { idempotencyKey: 'k' });
    await maintain(true);
    const { repaired, problems } = await rebuild({ location });
    assert.deepEqual(repaired, [
      { code: 'storage-damaged', message: 'The index events_by_idempotency disagrees with the table events.' },
    ]);
    assert.deepEqual(problems, []);
  });

  test("the owner's erasure takes the bytes out of the database's files", async (t) => {
    const url = await server.database();
    const ledger = await opened(t, url);
    const run = await recordReview(ledger, { authorization: retaining, files: { 'src/a.ts': 'a private remark' } });
    await sql(url, 'analyze');
    const isOnDisk = async () => {
      const [{ oid }] = await sql(url, 'checkpoint; select oid from pg_database where datname = current_database()');
      const folder = join(server.data, 'base', String(oid));
      return readdirSync(folder).some((name) => readFileSync(join(folder, name)).includes('a private remark'));
    };
    assert.equal(await isOnDisk(), true);
    await ledger.erase([run], { reason: 'asked for' });
    assert.equal(await isOnDisk(), false);
    await assertSound(ledger);
  });

  test('a ledger that is left open keeps no process alive', async () => {
    const script = `const ledger = await (await import('./dist/index.js')).openLedger({ location: process.argv[1] });
      console.log((await ledger.append('s', [{ type: 't', data: 1 }])).seq);`;
    const args = ['--input-type=module', '--eval', script, server.schema()];
    assert.equal(String(execFileSync(process.execPath, args, { cwd: projectRoot, timeout: 60_000 })), '1\n');
  });
});
