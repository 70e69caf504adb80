import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import fc from 'fast-check';
import { sha256 } from '../../src/proof/sha256.ts';
import { bigFiles, scene } from '../review/support.ts';
import { tempDir } from '../support/cli.ts';
import { clientsOf, messages } from '../support/gateway.ts';
import { assertEnded, assertSound, draws, reading, serving, soak, startScript, urlOf } from './support.ts';

const mountAt = (folder: string, then: string, MiB = 4) => [
  '-rm',
  'sh',
  '-c',
  `mount -t tmpfs -o size=${MiB}m tmpfs "$0" && ${then}`,
  folder,
];
const skip =
  spawnSync('unshare', mountAt(tempDir(), 'true')).status !== 0 && 'this user cannot mount a tmpfs with unshare';

/** A review's workspace with a real file system of 4 MiB at `disk`, which only its own commands can see. */
async function withSmallDisk(t, options = {}) {
  const space = await scene(t, options);
  const disk = join(space.dir, 'disk');
  mkdirSync(disk);
  const holder = spawn('unshare', mountAt(disk, 'echo && exec cat'), { stdio: ['pipe', 'pipe', 'inherit'] });
  t.after(() => holder.stdin.end());
  await once(holder.stdout, 'data');
  const seen = `/proc/${holder.pid}/root${disk}`;
  const ballast = join(seen, 'ballast');
  const prefix = [
    'nsenter',
    `--target=${holder.pid}`,
    '--user',
    '--mount',
    '--preserve-credentials',
    `--wd=/proc/${holder.pid}/root${space.dir}`,
  ];
  const start = (script: string) => startScript(space, script, { prefix, env: { ENDPOINT: space.daemon.url } });
  return {
    ...space,
    seen,
    start,
    sh: (script: string) => start(script).done,
    leavePages(pages: number) {
      const { bavail, bsize } = statfsSync(seen);
      writeFileSync(ballast, Buffer.alloc((bavail - pages) * bsize));
    },
    free: () => rmSync(ballast),
    /** The disk's ledger as it is now, where this process can open it. */
    copied() {
      const copy = tempDir();
      for (const name of readdirSync(seen)) writeFileSync(join(copy, name), readFileSync(join(seen, name)));
      return { ledger: join(copy, 'ledger.db'), home: space.home };
    },
  };
}

const append = `echo '{"type":"noted","data":1}' | vouchlog append --stream notes`;
const review = 'vouchlog review --auth auth.json --endpoint "$ENDPOINT" src';
const onDisk = '--ledger disk/ledger.db';

async function assertAllRecorded(space) {
  const copy = space.copied();
  await assertSound(copy);
  const attempts = [];
  await reading(copy, async (ledger) => {
    for await (const { type, data } of ledger.readAll()) if (type === 'attempt.started@1') attempts.push(data.sha256);
  });
  const sent = space.daemon.inferences().map(({ body }) => sha256(body));
  assert.deepEqual(attempts.slice(0, sent.length), sent);
}

describe('a full disk', { skip }, () => {
  test('stops a review with no unrecorded request, and it can be resumed once there is room', async (t) => {
    for (const pages of draws(fc.nat(24), 2, 40)) {
      const space = await withSmallDisk(t, { files: bigFiles(6), auth: { disclosure: { retain: 'content' } } });
      space.daemon.hooks['/api/chat'] = (call) => {
        if (space.daemon.inferences().length === 1) space.leavePages(pages);
        call.proceed();
      };
      assertEnded(await space.sh(`${review} ${onDisk}`), 5, /free space/);
      await assertAllRecorded(space);
      assertEnded(await space.sh(`vouchlog verify ${onDisk}`), 0);
      space.free();
      assertEnded(await space.sh(`${review} ${onDisk} --resume latest`), 0);
    }
  });

  test('makes the gateway fail each call unsent, until there is room', async (t) => {
    const space = await withSmallDisk(t);
    const url = await urlOf(t, space.start(serving(`gateway ${space.flags.join(' ')} ${onDisk}`)));
    const call = async () =>
      (await clientsOf(url).post('/api/chat', { model: 'scripted:v1', messages, stream: false })).status;
    space.leavePages(0);
    assert.deepEqual([await call(), await call(), space.daemon.inferences().length], [500, 500, 0]);
    space.free();
    assert.equal(await call(), 200);
    await assertAllRecorded(space);
  });

  test('leaves no half-made ledger, key or .gitignore in the way of the next try', async (t) => {
    for (const pages of soak ? Array(13).keys() : [0, 3]) {
      const space = await withSmallDisk(t);
      const inside = 'cd disk; export VOUCHLOG_HOME=home';
      space.leavePages(pages);
      assertEnded(await space.sh(`${inside}; ${append}`), 5, /space/);
      space.free();
      assertEnded(await space.sh(`${inside}; ${append} && vouchlog verify`), 0);
      assert.equal(readFileSync(join(space.seen, '.vouchlog', '.gitignore'), 'utf8'), '*\n');
    }
  });

  test('holds mostly events, and not their log, after bulk writes', () => {
    const disk = tempDir();
    const fill = `const ledger = await (await import(process.env.LIBRARY)).openLedger({ location: process.argv[1] });
      const events = Array(100).fill({ type: 'noted', data: 'x'.repeat(300) });
      while (await ledger.append('notes', events).catch(() => false));
      console.log((await import('node:fs')).statSync(process.argv[1]).size);`;
    const run = '"$NODE" --input-type=module --eval "$FILL" "$0/ledger.db"';
    const env = { ...process.env, NODE: process.execPath, FILL: fill, LIBRARY: import.meta.resolve('#dist/index.js') };
    const { stdout, stderr } = spawnSync('unshare', mountAt(disk, run, 20), { env, encoding: 'utf8' });
    assert.ok(Number(stdout) > 12 * 2 ** 20, stdout + stderr);
  });

  test('under an output is an error that keeps the old file and leaves no other', async (t) => {
    const space = await withSmallDisk(t);
    assertEnded(await space.sh(`${review}; echo old > disk/old.html`), 0);
    space.leavePages(0);
    for (const command of [
      'export --format bundle --out disk/old.html',
      'report --out disk/old.html',
      'backup disk/backup.db',
      'receipt latest > /dev/full',
    ])
      assertEnded(await space.sh(`vouchlog ${command}`), [2, 5], /space/);
    assert.deepEqual(readdirSync(space.seen).sort(), ['ballast', 'old.html']);
    assert.equal(readFileSync(join(space.seen, 'old.html'), 'utf8'), 'old\n');
  });
});
