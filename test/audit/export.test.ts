import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { exportLedger } from '../../src/audit/index.ts';
import { runTask } from '../../src/harness/index.ts';
import { readReceipt } from '../../src/ledger/load-run.ts';
import { tempDir } from '../support/cli.ts';
import { needs } from '../support/needs.ts';
import { recordReview } from '../support/runs.ts';
import { needsTlogcheck, tlogcheck } from '../support/tlogcheck.ts';
import { blocksIn, bundleText, page, recorded, shell, tamper } from './support.ts';

const files = { 'src/a.ts': 'export const é = 1;\n', 'src/b.ts': 'b' };
const space = await recorded(async (ledger) => {
  await ledger.append('deploy', Array(600).fill({ type: 'step', data: { text: 'é\n\u2028😀' } }));
  const first = await recordReview(ledger, { ending: 'fail' });
  await ledger.append('deploy', Array(21).fill({ type: 'step', data: 1 }));
  return { first, last: await recordReview(ledger, { files }) };
}, files);
const { first, last } = space.made;
const read = (name) => readFileSync(join(space.dir, name), 'utf8');
const statementIn = (line) => JSON.parse(Buffer.from(JSON.parse(line).payload, 'base64').toString());

describe('export', { concurrency: 2 }, () => {
  test(
    "Go's sumdb accepts the seal, the leaves and a proof from a bundle, and rejects altered ones",
    needsTlogcheck(),
    async () => {
      await space.run(['export', '--format', 'leaves', '--out', 'leaves', '--seal-out', 'seal'], space.stranger);
      const [leaves, seal] = [read('leaves'), read('seal')];
      const lines = leaves.split('\n');
      assert.equal(tlogcheck('root', space.key, seal, leaves), true);
      for (const altered of [
        leaves.replace('"fail"', '"pass"'),
        lines.toSpliced(5, 1).join('\n'),
        lines.toSpliced(1, 2, lines[2], lines[1]).join('\n'),
      ])
        assert.equal(tlogcheck('root', space.key, seal, altered), false);
      assert.equal(tlogcheck('root', space.key, seal.replace('control 0', 'control 1'), leaves), false);

      await space.run(['export', first, '--out', 'one.bundle']);
      const proof = (await space.run(['prove', '602', '--ledger', 'one.bundle'], space.stranger)).stdout;
      assert.equal(tlogcheck('proof', space.key, proof, lines[602]), true);
      assert.equal(tlogcheck('proof', space.key, proof, lines[603]), false);
      assert.equal(tlogcheck('proof', space.key, proof.replace('index 602', 'index 603'), lines[602]), false);
    },
  );

  test(
    'cosign accepts the attestation as the page shows, and no other file, payload, type or key',
    needs('bash', 'cosign'),
    async () => {
      const [block] = blocksIn(page('formats.md'), 'sh');
      const env = { VOUCHLOG_HOME: space.home, HOME: tempDir() };
      await shell(block, space.dir, env);
      const envelope = JSON.parse(read('receipt.dsse.json'));
      const payload = Buffer.from(envelope.payload, 'base64').toString().replace('"passed"', '"failed"');
      space.write('altered.json', JSON.stringify({ ...envelope, payload: Buffer.from(payload).toString('base64') }));
      space.write('edited.ts', `${files['src/a.ts']} `);
      space.write('other.pem', (await (await recorded(() => {})).run(['key', '--pem'])).stdout);
      const cosign = block.slice(block.indexOf('cosign'));
      await shell(cosign.replace('src/a.ts', 'src/b.ts'), space.dir, env);
      for (const [right, wrong] of [
        ['src/a.ts', 'edited.ts'],
        ['receipt.dsse.json', 'altered.json'],
        ['receipt:1', 'receipt:2'],
        ['team.pem', 'other.pem'],
      ])
        await assert.rejects(shell(cosign.replace(right, wrong), space.dir, env), { code: 1 }, wrong);
    },
  );

  test("an attestation's predicate is the receipt, and a run without files is its own subject", async () => {
    await recorded(async (ledger) => {
      const reviewed = await recordReview(ledger, { files });
      const authorization = {
        schema: 'vouchlog/authorization@1',
        approvedBy: 'qa',
        expiresAt: '2099-01-01T00:00:00Z',
        task: { names: ['threshold'], maxSteps: 4 },
      };
      const { runs } = await runTask(ledger, { authorization, task: 'threshold', seeds: 1, agent: 'reference' });
      await exportLedger(ledger, { format: 'attestation', out: join(space.dir, 'all.jsonl') });
      const [task, review] = read('all.jsonl').trim().split('\n').map(statementIn);
      assert.deepEqual(review.predicate, await readReceipt(ledger, reviewed));
      assert.deepEqual(
        [review, task].map(({ subject }) => subject.map(({ name }) => name)),
        [Object.keys(files), [`run/${runs[0]}`]],
      );
    });
  });

  test("the page's steps, followed with nothing but SHA-256, give the sealed root and the last line", async () => {
    const hash = (...parts) =>
      createHash('sha256')
        .update(Buffer.concat(parts.map((part) => Buffer.from(part))))
        .digest();
    const lines = (await space.record((ledger) => bundleText(ledger, { runs: [first] }))).trimEnd().split('\n');
    const stack = [];
    let position = 0;
    for (const line of lines.slice(1, -1)) {
      const { seq, withheld } = JSON.parse(line);
      let top = withheld
        ? { level: withheld.level, hash: Buffer.from(withheld.hash, 'hex') }
        : { level: 0, hash: hash([0], line.slice(line.indexOf('"event":') + 8, -1)) };
      assert.equal(seq ?? withheld.seq, position);
      position += 2 ** top.level;
      while (stack.at(-1)?.level === top.level)
        top = { level: top.level + 1, hash: hash([1], stack.pop().hash, top.hash) };
      stack.push(top);
    }
    const root = stack.map((entry) => entry.hash).reduceRight((right, left) => hash([1], left, right));
    assert.deepEqual(JSON.parse(lines[0]).seal.split('\n').slice(1, 3), [String(position), root.toString('base64')]);
    assert.equal(JSON.parse(lines.at(-1)).end.sha256, hash(`${lines.slice(0, -1).join('\n')}\n`).toString('hex'));
  });

  test('verify --bundle needs the key, states what a selection does not prove, and exits 4 on an edit', async () => {
    await space.run(['export', last, '--format', 'bundle', '--out', 'last.bundle']);
    const verify = (options) => space.run(['verify', '--bundle', 'last.bundle'], options);
    assert.match((await verify(space.stranger)).stdout, /^Verified.+Runs: 1.+does not prove that no other run exists/s);
    const keyless = await verify({ env: { VOUCHLOG_HOME: tempDir() } });
    assert.deepEqual([keyless.code, keyless.stdout.includes(space.key)], [4, true]);
    space.write('last.bundle', read('last.bundle').replace('src/b.ts', 'src/c.ts'));
    const edited = await space.run(['verify', '--ledger', 'last.bundle', '--json'], space.stranger);
    assert.deepEqual([edited.code, edited.json().ok], [4, false]);
  });

  test('a pipe is written as it is, and a link does not disguise the ledger', needs('bash'), async () => {
    const piped = await shell('vouchlog export latest --out /dev/stdout | cat', space.dir, space.stranger.env);
    assert.match(piped, /^\{"schema":"vouchlog\/bundle@1".+"signed":null\}\}\n$/s);
    symlinkSync(space.ledger, join(space.dir, 'link'));
    assert.match((await space.run(['export', '--out', 'link'])).stderr, /is the ledger that is being read/);
  });

  test('an export that cannot be made leaves the old file, and the ledger, as they were', async () => {
    const damaged = await recorded((ledger) => recordReview(ledger, { ending: 'fail' }), { out: 'older export' });
    const out = join(damaged.dir, 'out');
    await damaged.record(async (ledger) => {
      for (const [options, code] of [
        [{ format: 'bundle', filter: { outcome: ['passed'] } }, 'not-found'],
        [{ format: 'attestation', filter: { outcome: ['passed'] } }, 'not-found'],
        [{ format: 'leaves', runs: ['latest'] }, 'invalid-input'],
        [{ format: 'leaves', content: true }, 'invalid-input'],
        [{ format: 'bundle', out: damaged.ledger }, 'invalid-input'],
        [{ format: 'bundle', out: join(out, 'below') }, 'unwritable-file'],
      ])
        await assert.rejects(exportLedger(ledger, { out, ...options }), { code }, JSON.stringify(options));
    });
    assert.equal((await damaged.run(['export', '--format', 'attestation', '--out', 'out'], damaged.stranger)).code, 5);
    tamper(damaged.ledger, `update events set body = replace(body, '"fail"', '"pass"')`);
    assert.equal((await damaged.run(['export', '--out', 'out'])).code, 4);
    assert.deepEqual(
      [readFileSync(out, 'utf8'), readdirSync(damaged.dir).sort()],
      ['older export', ['.vouchlog', 'out']],
    );
  });
});
