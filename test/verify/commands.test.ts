import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { openLedger } from '../../src/audit/open-ledger.ts';
import { readReceipt } from '../../src/ledger/load-run.ts';
import { workspace } from '../support/cli.ts';
import { needs } from '../support/needs.ts';
import { authorizationFor, recordReview } from '../support/runs.ts';
import { rowsOf, tamper } from '../support/tamper.ts';
import { needsTlogcheck, tlogcheck } from '../support/tlogcheck.ts';

const line = (n) => JSON.stringify({ type: 'noted', data: { n } });
const lines = (count) => Array.from({ length: count }, (_, n) => `${line(n)}\n`).join('');
const append = (w, input, flags = [], env = {}) => w.run(['append', '--stream', 'app', ...flags], { input, env });

async function recording(w, use) {
  const ledger = await openLedger({ location: w.ledger, home: w.home });
  return use(ledger).finally(() => ledger.close());
}

async function filled(count = 20, files = {}) {
  const w = workspace(files);
  await recording(w, (ledger) =>
    ledger.append(
      'app',
      lines(count)
        .trim()
        .split('\n')
        .map((text) => JSON.parse(text)),
    ),
  );
  return w;
}

describe('the ledger commands', { concurrency: 2 }, () => {
  test('the first append makes the ledger, its .gitignore and a private key elsewhere; a read makes nothing', async () => {
    const w = workspace();
    assert.equal((await w.run(['verify'])).code, 5);
    assert.deepEqual([readdirSync(w.dir), existsSync(w.home)], [[], false]);
    const flags = ['--json', '--expect-version', '0', '--idempotency-key', 'k'];
    assert.deepEqual((await append(w, lines(2), flags)).json(), {
      stream: 'app',
      count: 2,
      seq: 2,
      version: 2,
      repeated: false,
    });
    assert.equal((await append(w, lines(2), flags)).json().repeated, true);
    assert.equal((await append(w, lines(2), ['--expect-version', '0'])).code, 1);
    assert.deepEqual(readdirSync(dirname(w.ledger)).sort(), ['.gitignore', 'ledger.db']);
    assert.equal(statSync(join(w.home, 'keys', '1.key')).mode & 0o777, 0o600);
  });

  test('append reads files as people save them', async () => {
    const w = workspace();
    await append(w, `\ufeff${line(0)}\r\n\r\n  ${line(1)}`);
    await append(w, Buffer.from(`\ufeff${line(2)}\r\n`, 'utf16le'));
    assert.deepEqual(
      (await recording(w, (ledger) => ledger.readStream('app'))).map(({ data }) => data.n),
      [0, 1, 2],
    );
  });

  test('append names what is wrong with its input, and records nothing', async () => {
    const w = workspace();
    for (const [input, message] of [
      [`${line(0)}\n\n{"type":`, /at line 3/],
      ['{"type":"a","data":12345678901234567890}', /cannot carry exactly/],
      [`${line(0)}\n{"type":"run.closed@1","data":{}}`, /Event 2: .*vouchlog's own/],
      ['\n', /no events/],
    ]) {
      const { code, stderr } = await append(w, input);
      assert.equal(code, 2);
      assert.match(stderr, message);
    }
    assert.deepEqual(readdirSync(w.dir), []);
  });

  test('a CI runner signs with a generated key, which alone verifies', async () => {
    const w = workspace();
    const { signingKey, key } = (await w.run(['key', 'generate', '--json'])).json();
    assert.equal((await append(w, line(0), [], { VOUCHLOG_SIGNING_KEY: '' })).code, 2);
    assert.equal((await append(w, line(0), [], { VOUCHLOG_SIGNING_KEY: signingKey })).code, 0);
    assert.ok(!existsSync(join(w.home, 'keys')));
    assert.equal((await append(w, line(0))).code, 5);
    const untrusted = await w.run(['verify']);
    assert.deepEqual([untrusted.code, untrusted.stdout.includes(key)], [4, true]);
    w.write('team.vkey', `\ufeff${key}\r\n`);
    w.write('team.pem', (await w.run(['key', '--pem'], { env: { VOUCHLOG_TRUSTED_KEY: key } })).stdout);
    for (const file of ['team.vkey', 'team.pem']) assert.equal((await w.run(['verify', '--key', file])).code, 0);
    const mistaken = await w.run(['verify', '--key', signingKey]);
    assert.deepEqual([mistaken.code, mistaken.stderr.includes(signingKey.slice(-20))], [2, false]);
  });

  test('verify takes a kept seal with any line ends, and exits 4 on a rollback or an edit', async () => {
    const w = await filled();
    copyFileSync(w.ledger, join(w.dir, 'old.db'));
    await append(w, line(0));
    w.write('kept.seal', `\ufeff${(await w.run(['seal'])).stdout.replaceAll('\n', '\r\n')}\r\n`);
    assert.equal((await w.run(['verify', '--extends', 'kept.seal'])).code, 0);
    assert.equal((await w.run(['verify', '--extends', 'kept.seal', '--ledger', 'old.db'])).code, 4);
    tamper(w.ledger, "update events set type = 'x' where seq = 3");
    const edited = await w.run(['verify', '--json']);
    const message = 'Event 3 has "x" in its column "type", but its body says "noted".';
    assert.deepEqual(
      [edited.code, edited.json()],
      [4, { ok: false, size: 22, problems: [{ code: 'column-mismatch', message, seq: 3 }] }],
    );
  });

  test(
    "Go's sumdb accepts the seal, leaves and proofs after a rotation, and rejects altered ones",
    needsTlogcheck(),
    async () => {
      const w = await filled(70);
      w.write('next.env', (await w.run(['key', 'generate'])).stdout);
      const { key } = (await w.run(['key', 'rotate', '--to', 'next.env', '--json'])).json();
      assert.equal((await w.run(['key'])).stdout, `${key}\n`);
      const older = (await w.run(['seal'])).stdout;
      w.write('older.seal', older);
      await append(w, lines(30));
      const { seal, proof } = (await w.run(['prove', '--extends', 'older.seal', '--json'])).json();
      const bodies = rowsOf(w.ledger, 'select body from events order by seq').map(({ body }) => body);
      const leaves = `${bodies.join('\n')}\n`;
      const inclusion = (await w.run(['prove', '37'])).stdout;
      assert.ok(tlogcheck('root', key, seal, leaves));
      assert.ok(tlogcheck('proof', key, inclusion, bodies[37]));
      assert.ok(tlogcheck('consistency', key, older, seal, proof));
      assert.ok(!tlogcheck('root', key, seal, leaves.replace('"n":5', '"n":6')));
      assert.ok(!tlogcheck('root', key, seal.replace('control 71', 'control 0'), leaves));
      assert.ok(!tlogcheck('proof', key, inclusion, bodies[38]));
      assert.equal((await w.run(['prove', '102'])).code, 2);
    },
  );

  test('revoke takes the file of an authorization', async () => {
    const w = await filled(1, { 'auth.json': JSON.stringify(authorizationFor(), null, 2), 'other.json': '{}' });
    assert.equal((await w.run(['revoke', 'other.json', '--reason', 'Withdrawn'])).code, 2);
    assert.equal((await w.run(['revoke', 'auth.json', '--reason', ' '])).code, 2);
    const { stderr } = await w.run(['revoke', 'auth.json', '--reason', 'Withdrawn']);
    assert.match(stderr, /No run in .* has used/);
    const receipt = await recording(w, async (ledger) => readReceipt(ledger, await recordReview(ledger)));
    assert.equal(receipt.refusal.code, 'authorization-revoked');
  });

  test('every view works on a backup in the plain sqlite3 shell', needs('sqlite3'), async () => {
    const w = workspace();
    await recording(w, async (ledger) => {
      await ledger.erase([await recordReview(ledger)], { reason: 'Asked' });
      await recordReview(ledger, { ending: 'swapped' });
      await ledger.revoke('0'.repeat(64), { reason: 'Withdrawn' });
      const data = { task: 'threshold', agent: 'idle', seeds: [{ from: '1', to: '3' }], planned: 3 };
      await ledger.record('suite/S', 0, () => ({ events: [{ type: 'suite.planned@1', data }] }));
    });
    assert.deepEqual(rowsOf(w.ledger, 'select suite, planned from suites'), [{ suite: 'S', planned: 3 }]);
    assert.equal((await w.run(['backup', 'copy.db', '--json'])).json().runs, 2);
    const copy = join(w.dir, 'copy.db');
    const views = rowsOf(copy, "select name from sqlite_schema where type = 'view'");
    assert.equal(views.length, 10);
    for (const { name } of views) {
      const shown = execFileSync('sqlite3', ['-readonly', '-json', copy, `select * from ${name}`], {
        encoding: 'utf8',
      });
      assert.deepEqual(JSON.parse(shown), rowsOf(copy, `select * from ${name}`));
    }
  });

  test('no backup of a damaged ledger is kept, and rebuild makes it sound again', async () => {
    const w = workspace();
    await recording(w, (ledger) => recordReview(ledger, { ending: 'fail' }));
    tamper(w.ledger, "update run_rows set outcome = 'passed'");
    assert.equal((await w.run(['backup', 'copy.db'])).code, 4);
    assert.deepEqual(readdirSync(w.dir), ['.vouchlog']);
    assert.match((await w.run(['rebuild'])).stdout, /Problems repaired: 1/);
    assert.equal((await w.run(['backup', 'copy.db'])).code, 0);
  });

  test('recover after a lost key sets the ledger aside untouched, where it still verifies', async () => {
    const w = await filled();
    const bytes = readFileSync(w.ledger);
    rmSync(join(w.home, 'keys'), { recursive: true });
    const { setAside, revocationsComplete } = (
      await w.run(['recover', '--reason', 'The key is lost', '--json'])
    ).json();
    assert.deepEqual([readFileSync(setAside), revocationsComplete], [bytes, true]);
    assert.equal((await w.run(['verify', '--ledger', setAside])).code, 0);
    assert.equal((await append(w, line(0), ['--expect-version', '0'])).code, 0);
  });

  test('recover after a rollback cites both seals, and says that a revocation may be lost', async () => {
    const w = await filled();
    const older = readFileSync(w.ledger);
    await recording(w, (ledger) => ledger.revoke('0'.repeat(64), { reason: 'Withdrawn' }));
    writeFileSync(w.ledger, older);
    assert.equal((await append(w, line(0))).code, 4);
    const recovered = await w.run(['recover', '--reason', 'Restored', '--json']);
    assert.deepEqual(
      recovered.json().cited.map((note) => note.split('\n')[1]),
      ['21', '22'],
    );
    assert.match(recovered.stderr, /revocations may have been lost/);
  });

  test('recover takes a wrecked ledger, but not one in use or a file that never was one', async () => {
    const w = await filled(1, { 'notes.txt': 'Some notes.\n'.repeat(50) });
    const recover = (...flags) => w.run(['recover', '--reason', 'Wrecked', ...flags]);
    assert.equal((await recover('--ledger', 'notes.txt')).code, 5);
    assert.match((await recording(w, () => recover())).stderr, /Another process has/);
    assert.deepEqual(readdirSync(dirname(w.ledger)), ['ledger.db']);
    writeFileSync(w.ledger, 'x'.repeat(5000));
    assert.equal((await recover()).code, 0);
    assert.equal((await w.run(['verify'])).code, 0);
  });
});
