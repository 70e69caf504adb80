import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import pg from 'pg';
import { needs } from './needs.ts';

export const needsPostgres = () => needs('initdb', 'postgres', 'pg_basebackup');

/** Of every role in the tests. It must appear in no output and no stored file. */
export const PASSWORD = 'correct-horse-battery';

// PostgreSQL refuses to run as root.
const nobody = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
const owner = process.getuid?.() === 0 ? { uid: nobody('-u'), gid: nobody('-g') } : undefined;

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as { port: number };
  await promisify(probe.close).call(probe);
  return port;
}

/** Runs SQL on a connection of its own, and returns the rows of the last statement. */
export async function sql(url: string, text: string, values?: unknown[]): Promise<any[]> {
  const options = `-c search_path=${new URL(url).searchParams.get('schema') ?? 'public'}`;
  const client = new pg.Client({ connectionString: url, options, types: { getTypeParser } as never });
  client.on('error', () => {});
  await client.connect();
  try {
    return [await client.query(text, values)].flat().at(-1)?.rows ?? [];
  } finally {
    await client.end();
  }
}

const getTypeParser = (oid: number) => (oid === pg.types.builtins.INT8 ? Number : pg.types.getTypeParser(oid));

type Run = (program: string, ...args: string[]) => Promise<unknown>;

async function startServer(fill: (run: Run, dir: string) => Promise<unknown>, settings: Record<string, string>) {
  const dir = mkdtempSync(join(tmpdir(), 'vouchlog-postgres-'));
  const data = join(dir, 'data');
  if (owner) chownSync(dir, owner.uid, owner.gid);
  const options = { ...owner, cwd: dir, env: { PATH: process.env.PATH, PGPASSWORD: PASSWORD } };
  await fill((program, ...args) => promisify(execFile)(program, args, options), dir);
  const port = await freePort();
  const url = (database = 'postgres', user = 'postgres') =>
    `postgres://${user}:${PASSWORD}@127.0.0.1:${port}/${database}`;
  const all = { listen_addresses: '127.0.0.1', port, unix_socket_directories: '', fsync: 'off', ...settings };
  const args = ['-D', data, ...Object.entries(all).flatMap(([name, value]) => ['-c', `${name}=${value}`])];
  let child: ReturnType<typeof spawn>;
  let log = '';
  const running = () => child.exitCode === null && child.signalCode === null;

  const launch = () => {
    child = spawn('postgres', args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
    child.stderr?.on('data', (text) => {
      log = (log + text).slice(-4000);
    });
  };
  const start = async () => {
    launch();
    for (const deadline = Date.now() + 60_000; !(await sql(url(), 'select').catch(() => false)); await sleep(50)) {
      if (Date.now() > deadline) throw new Error(`PostgreSQL did not start:\n${log}`);
      // After a kill, the server refuses to start until the last of its old processes has gone.
      if (!running()) launch();
    }
  };
  const signal = async (name: NodeJS.Signals) => {
    if (running()) await Promise.all([once(child, 'exit'), child.kill(name)]);
  };
  const abandon = () => {
    child.kill('SIGQUIT');
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  };
  process.on('exit', abandon);
  await start();

  let ledgers = 0;
  return {
    port,
    data,
    url,
    start,
    /** The URL of a schema that does not exist yet, which costs far less than a database. */
    schema: () => `${url()}?schema=ledger_${++ledgers}`,
    /** Makes an empty database, and returns its URL. */
    async database(clauses = '') {
      const name = `ledger_${++ledgers}`;
      await sql(url(), `create database ${name} ${clauses}`);
      return url(name);
    },
    /** SIGKILL for the server and each of its processes: whatever is not in its files is lost. */
    async kill() {
      const processes = await sql(url(), 'select pid from pg_stat_activity where pid <> pg_backend_pid()');
      const killed = signal('SIGKILL');
      for (const { pid } of processes) {
        try {
          process.kill(pid, 'SIGKILL');
        } catch {
          // It has ended by itself.
        }
      }
      await killed;
    },
    async stop() {
      await signal('SIGQUIT');
      process.off('exit', abandon);
      abandon();
    },
  };
}

/** A temporary cluster on a free loopback port, which asks for passwords. Killing it loses no more for `fsync` being off. */
export function startPostgres(settings: Record<string, string> = {}) {
  return startServer((run, dir) => {
    writeFileSync(join(dir, 'password'), PASSWORD);
    const flags = [
      '--username=postgres',
      '--pwfile=password',
      '--auth=scram-sha-256',
      '--encoding=UTF8',
      '--no-locale',
    ];
    return run('initdb', '--no-sync', ...flags, 'data');
  }, settings);
}

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

/** A streaming replica. */
export function startReplica(primary: Postgres) {
  const flags = ['--host=127.0.0.1', `--port=${primary.port}`, '--username=postgres', '--checkpoint=fast', '--no-sync'];
  return startServer((run) => run('pg_basebackup', ...flags, '--write-recovery-conf', '--pgdata=data'), {});
}
