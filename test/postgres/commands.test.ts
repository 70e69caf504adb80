import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { query } from '../../src/audit/query/query.ts';
import { catalogue } from '../../src/cli/catalogue.ts';
import { startScriptedDaemon } from '../../src/ollama/scripted-daemon.ts';
import { projectRoot, workspace } from '../support/cli.ts';
import { clientsOf, collect, messages, until } from '../support/gateway.ts';
import { needsPostgres, PASSWORD, type Postgres, sql, startPostgres, startReplica } from '../support/postgres.ts';
import { authorizationFor } from '../support/runs.ts';
import { assertSound, event, opened } from './support.ts';

const grants = /```sql\n(.*?)```/s.exec(readFileSync(join(projectRoot, 'docs', 'postgres.md'), 'utf8'))[1];
const approval = authorizationFor({ disclosure: { retain: 'content' }, task: { names: ['threshold'], maxSteps: 8 } });

describe('the commands on PostgreSQL, under the documented roles', needsPostgres(), () => {
  const space = workspace({
    'auth.json': JSON.stringify(approval),
    'src/a.ts': 'export const a = 1;\n',
    'config.json': '{"a":1}',
    'schema.json': '{"type":"object"}',
  });
  const used = new Set<string>();
  let server: Postgres;
  let daemon;
  const as = (role: string, on = server) => on.url('audit', `vouchlog_${role}`);

  async function cli(ledger: string, line: string | string[], { code = 0, ...options } = {} as any) {
    const args = Array.isArray(line) ? line : line.split(' ');
    const result = await space.run([...args, '--ledger', ledger], options);
    assert.equal(result.code, code, `${line}: ${result.stderr}`);
    assert.ok(!(result.stdout + result.stderr).includes(PASSWORD), `${line} shows the password`);
    used.add(args[0]);
    return result;
  }

  /** Starts a command that serves until it is stopped, and resolves to its URL. */
  async function serving(t, ledger: string, line: string) {
    const { child, seen, done } = space.start([
      ...line.split(' '),
      '--listen',
      '127.0.0.1:0',
      '--json',
      '--ledger',
      ledger,
    ]);
    t.after(async () => {
      child.kill();
      const { stdout, stderr } = await done;
      assert.ok(!(stdout + stderr).includes(PASSWORD));
    });
    await until(() => seen.stdout.endsWith('}\n') || (child.exitCode !== null && assert.fail(seen.stderr)));
    used.add(line.split(' ')[0]);
    return JSON.parse(seen.stdout).url;
  }

  before(async () => {
    server = await startPostgres();
    daemon = await startScriptedDaemon({ answer: '{"findings":[],"summary":"ok","verdict":"pass"}' });
    await sql(server.url(), `create role vouchlog_owner login password '${PASSWORD}'`);
    await sql(server.url(), 'create database audit owner vouchlog_owner');
    await cli(as('owner'), 'append --stream fleet', { input: '{"type":"fleet.started","data":{}}' });
    await sql(server.url('audit'), grants);
    for (const role of ['writer', 'auditor'])
      await sql(server.url(), `alter role vouchlog_${role} password '${PASSWORD}'`);
  });
  after(() => Promise.all([server.stop(), daemon.close()]));

  test('a writer serves a task to an agent, and plays one as a page', async () => {
    const episode = '--auth auth.json --task threshold --seed 1';
    const clientInfo = { name: 'test', version: '1' };
    const input = [
      { method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } },
      { method: 'tools/call', params: { name: 'observe', arguments: {} } },
    ].map((request, id) => `${JSON.stringify({ jsonrpc: '2.0', id, ...request })}\n`);
    const served = await cli(as('writer'), `task serve ${episode}`, { input: input.join('') });
    assert.match(served.stdout, /"controls"/);

    const { child, seen, done } = space.start([...`task play ${episode}`.split(' '), '--ledger', as('writer')]);
    await until(() => seen.stdout.endsWith('\n') || (child.exitCode !== null && assert.fail(seen.stderr)));
    const url = seen.stdout.trim();
    const { frame } = await (await fetch(`${url}/observe`)).json();
    const control = frame.controls.find(({ name }) => name === 'Hold').id;
    await fetch(`${url}/click`, { method: 'POST', body: JSON.stringify({ frame: frame.id, control }) });
    const { code, stderr } = await done;
    assert.deepEqual([code, stderr.includes(PASSWORD)], [0, false]);
    const runs = (await cli(as('auditor'), 'runs --kind task --json')).json();
    assert.equal(runs.filter(({ outcome }) => ['passed', 'failed'].includes(outcome)).length, 2);
  });

  test('a writer records every kind of run', async (t) => {
    const governed = `--auth auth.json --endpoint ${daemon.url}`;
    const { ollama } = clientsOf(await serving(t, as('writer'), `gateway ${governed}`));
    await Promise.all([
      ollama.chat({ model: approval.model.tag, messages }),
      cli(as('writer'), 'task run --auth auth.json --task threshold --seeds 1..2 --agent reference'),
      cli(as('writer'), `source-config ${governed} --config config.json --schema schema.json --out out.json src`),
    ]);
    const { stdout } = await cli(as('writer'), `review ${governed} --json src`);
    assert.equal((await cli(as('auditor'), 'receipt latest --json')).stdout, stdout);
  });

  test('an auditor reads in every way, and gets what a copy in one file gives', async (t) => {
    const runs = (await cli(as('auditor'), 'runs --json')).json();
    assert.equal(runs.length, 7);
    await cli(as('auditor'), 'copy --to copy.db');
    for (const line of [
      'verify --json',
      'seal',
      'show latest',
      'events',
      'replay latest',
      'prove 3',
      'assert latest',
    ]) {
      const [served, filed] = await Promise.all([cli(as('auditor'), line), cli('copy.db', line)]);
      assert.equal(served.stdout, filed.stdout, line);
    }
    await Promise.all([
      cli(as('auditor'), 'checkpoint latest', { code: 1 }),
      cli(as('auditor'), `diff ${runs[0].run} ${runs[0].run}`),
      cli(as('auditor'), 'export --format bundle --out all.bundle'),
      cli(as('auditor'), 'report --out report.html'),
      cli(as('auditor'), 'backup backup.db'),
    ]);
    const page = await fetch(await serving(t, as('auditor'), 'ui'));
    assert.equal(page.status, 200);
    assert.ok(!(await page.text()).includes(PASSWORD));
  });

  test('every view gives the same rows in both stores', async (t) => {
    const ledgers = [as('auditor'), join(space.dir, 'copy.db')];
    const [served, filed] = await Promise.all(ledgers.map((at) => opened(t, at, { readOnly: true, home: space.home })));
    const views = await sql(as('auditor'), 'select viewname from pg_views where schemaname = current_schema()');
    assert.ok(views.length >= 6);
    for (const { viewname } of views) {
      const rowsIn = async (ledger) =>
        (await collect((await query(ledger, `select * from ${viewname}`)).batches))
          .flat()
          .map((row) => JSON.stringify(row))
          .sort();
      assert.deepEqual(await rowsIn(served), await rowsIn(filed), viewname);
    }
  });

  test('a writer cannot change events, and an auditor cannot write', async () => {
    for (const change of [
      "update events set type = 'x'",
      'delete from events',
      'truncate events',
      'drop trigger events_no_change on events',
      'set session_replication_role = replica',
    ])
      await assert.rejects(sql(as('writer'), change), { code: '42501' });
    const { stderr } = await cli(as('auditor'), 'append --stream s', { input: '{"type":"t","data":1}', code: 5 });
    assert.match(stderr, /permission denied.*lacks a privilege/);
  });

  test('query streams, and changes nothing even for a superuser', async (t) => {
    const { stdout } = await cli(as('auditor'), [
      'query',
      "select sum(1) as n, '{}'::json as j, 9007199254740993 as big",
      '--json',
    ]);
    assert.deepEqual(JSON.parse(stdout), [{ n: 1, j: '{}', big: '9007199254740993' }]);
    const ledger = await opened(t, server.url('audit'), { readOnly: true, home: space.home });
    const rows = async (text) => (await collect((await query(ledger, text)).batches)).flat();
    assert.equal((await rows('select generate_series(1, 1024)')).length, 1024);
    assert.ok((await rows('/* how? */ explain select * from runs')).length > 0);
    for await (const batch of (await query(ledger, 'select generate_series(1, 1000000000000) as n')).batches) {
      assert.deepEqual(batch[0], { n: 1 });
      break;
    }
    for (const text of [
      'select 1; commit; delete from run_rows',
      'with gone as (delete from run_rows returning run) select * from gone',
      'select * into mine from run_rows',
      'select * from seal for update',
      "select set_config('transaction_read_only', 'off', false)",
      "select pg_read_file('PG_VERSION')",
      'select * from nowhere',
      'select $1',
    ])
      await assert.rejects(rows(text), { code: 'invalid-input' }, text);
    await assertSound(ledger);
  });

  test('an auditor verifies on a streaming replica, with the public key alone', async (t) => {
    const replica = await startReplica(server);
    t.after(() => replica.stop());
    const key = (await cli(as('auditor'), 'key')).stdout.trim();
    const writer = await opened(t, as('writer'), { home: space.home });
    const { seq } = await writer.append('later', event());
    await until(async () => (await sql(as('auditor', replica), 'select from events where seq = $1', [seq])).length);
    const env = { VOUCHLOG_HOME: workspace().home, VOUCHLOG_TRUSTED_KEY: key };
    const { ok, size } = (await cli(as('auditor', replica), 'verify --json', { env })).json();
    assert.deepEqual({ ok, size }, { ok: true, size: seq + 1 });
    const misdirected = await opened(t, as('writer', replica), { home: space.home });
    await assert.rejects(misdirected.append('later', event()), /record on the primary/);
  });

  test('housekeeping works, and the roles keep their rights through rebuild and recover', async () => {
    await cli(as('writer'), 'erase latest --reason asked');
    await cli(as('writer'), 'revoke auth.json --reason withdrawn');
    await cli(as('writer'), 'key rotate');
    await sql(as('owner'), 'alter view runs rename outcome to result');
    await cli(as('writer'), 'rebuild', { code: 5 });
    await cli(as('owner'), 'rebuild');
    const before = (await cli(as('auditor'), 'verify --json')).json();
    await cli(as('writer'), 'recover --reason drill', { code: 5 });
    const { setAside } = (await cli(as('owner'), 'recover --reason drill --json')).json();
    assert.deepEqual((await cli(as('owner') + new URL(setAside).search, 'verify --json')).json(), before);
    const refused = await cli(as('auditor') + new URL(setAside).search, 'verify', { code: 5 });
    assert.match(refused.stderr, /permission denied for schema/);
    await cli(as('writer'), `review --auth auth.json --endpoint ${daemon.url} src`, { code: 3 });
    assert.equal((await cli(as('auditor'), 'verify --json')).json().runs, 1);
  });

  test('a wrong password, a missing one and a missing database each say so', async () => {
    for (const [url, advice] of [
      [as('writer').replace(PASSWORD, `${PASSWORD}x`), /Check the user and password/],
      [as('writer').replace(`:${PASSWORD}`, ''), /asks for a password/],
      [`${server.url('absent').replace(`:${PASSWORD}`, '')}?password=${PASSWORD}`, /Create the database/],
    ] as const)
      assert.match((await cli(url, 'verify', { code: 5, env: { PGPASSWORD: '' } })).stderr, advice);
  });

  test('that was every command that takes a ledger, and none stored the password', () => {
    const untried = Object.values(catalogue)
      .flatMap(Object.keys)
      .filter((name) => !used.has(name));
    assert.deepEqual(untried, ['demo', 'models', 'authorize']);
    for (const entry of readdirSync(dirname(space.dir), { recursive: true, withFileTypes: true })) {
      const path = join(entry.parentPath, entry.name);
      assert.ok(!(path + (entry.isFile() ? readFileSync(path) : '')).includes(PASSWORD), path);
    }
  });
});
