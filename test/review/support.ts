import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openForRecording } from '../../src/ledger/ledger.ts';
import { startScriptedDaemon } from '../../src/ollama/scripted-daemon.ts';
import { review } from '../../src/review/index.ts';
import { workspace } from '../support/cli.ts';
import { authorizationFor } from '../support/runs.ts';

/** One pixel. */
export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);
/** The markers of a 3 by 2 JPEG, up to its frame header. */
export const JPEG = Buffer.from('ffd8ffe000104a46494600010100000100010000ffc0000b080002000301011100ffd9', 'hex');

export const finding = (evidence: string, severity = 'blocking', claim = 'It is wrong.') => ({
  claim,
  evidence,
  severity,
});
export const answer = (verdict: string, findings: object[] = [], summary = 'Done.') =>
  JSON.stringify({ findings, summary, verdict });

/** Files of which the default budget takes one a request. */
export const bigFiles = (count: number) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [
      `src/f${String(index).padStart(2, '0')}.ts`,
      `// ${index}\n`.padEnd(4000, 'x'),
    ]),
  );

export const pathsIn = (body: Buffer): string[] =>
  JSON.parse(body.toString()).format.properties.findings.items.properties.evidence.enum;

/** Answers each request with one warning about its first file. */
export const warnOfFirstFile = (call) => {
  const [path] = pathsIn(call.body);
  call.say(answer('pass', [finding(path, 'warning', `Look at ${path}`)]));
};

export async function until(holds: () => unknown) {
  for (const deadline = Date.now() + 60_000; !holds(); await sleep(5)) {
    if (Date.now() > deadline) throw new Error(`Still waiting for ${holds}`);
  }
}

/** A working folder with auth.json and a scripted daemon. `review` is the library call, and `cli` the command. */
export async function scene(t, { files = { 'src/a.ts': 'export const a = 1;\n' }, auth = {}, script = {} }: any = {}) {
  const authorization = authorizationFor(auth);
  const space = workspace({ ...files, 'auth.json': JSON.stringify(authorization) });
  const daemon = await startScriptedDaemon(script);
  let opened;
  const ledger = () => (opened ??= openForRecording({ location: space.ledger, home: space.home }));
  t.after(async () => {
    await daemon.close();
    await (await opened)?.close();
  });
  const inputs = { authorization, root: space.dir, paths: ['src'], endpoint: daemon.url };
  const flags = ['--auth', 'auth.json', '--endpoint', daemon.url];
  return {
    ...space,
    daemon,
    inputs,
    flags,
    open: ledger,
    review: async (options = {}) => review(await ledger(), { ...inputs, ...options }),
    cli: (...args: string[]) => space.run(['review', ...flags, ...args]),
    read: (path: string) => readFileSync(join(space.dir, path), 'utf8'),
    /** The stored bytes of a run. */
    leaves: async (run: string) => (await (await (await ledger()).view()).stream(`run/${run}`)).map(({ body }) => body),
  };
}

/** The files under a folder that hold this text. No connection of this process may be open on a ledger there. */
export function filesHolding(folder: string, text: string): string[] {
  return (readdirSync(folder, { recursive: true }) as string[]).filter(
    (name) => statSync(join(folder, name)).isFile() && readFileSync(join(folder, name)).includes(text),
  );
}

/** A new repository in `dir`, cut off from the developer's git configuration. */
export function repository(dir: string) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', HOME: dir };
  const identity = ['-c', 'user.name=release-engineering', '-c', 'user.email=release@example.invalid'];
  const git = (...args: string[]) =>
    execFileSync('git', [...identity, ...args], { cwd: dir, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  git('init', '--initial-branch=main');
  const commit = () => {
    git('add', '--all', '--force');
    git('commit', '--allow-empty', '-m', 'Change');
    return git('rev-parse', 'HEAD');
  };
  return { git, commit };
}
