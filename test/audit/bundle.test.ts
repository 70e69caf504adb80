import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { openBundle } from '../../src/audit/bundle/bundle.ts';
import { verifyBundle } from '../../src/audit/bundle-check.ts';
import { openReader } from '../../src/audit/open-reader.ts';
import { selectRuns } from '../../src/audit/runs/select-runs.ts';
import { readReceipt } from '../../src/ledger/load-run.ts';
import { leafHash } from '../../src/proof/merkle.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { tempDir } from '../support/cli.ts';
import { authorizationFor, recordReview, reviewFacts } from '../support/runs.ts';
import { bundleText, recorded, saved } from './support.ts';

const keeping = authorizationFor({ disclosure: { retain: 'content' } });
const space = await recorded(async (ledger) => {
  const kept = await recordReview(ledger, { authorization: keeping, files: { 'src/a.ts': 'kept text' } });
  const other = await recordReview(ledger, { labels: { team: 'private-team' } });
  await ledger.append('deploy/1', [{ type: 'deploy.approved', data: { by: 'ops\u2028' } }]);
  const seal = (await ledger.view()).seal.note;
  await ledger.append('deploy/1', Array(40).fill({ type: 'deploy.step', data: {} }));
  const open = await recordReview(ledger, { ending: 'crashed' });
  await ledger.rotateKey();
  const failed = await recordReview(ledger, { ending: 'fail' });
  await recordReview(ledger);
  return { kept, other, open, failed, seal };
});
const { kept, other, open, failed, seal } = space.made;
const auditor = { key: space.key, home: tempDir() };

async function exported(options, as = space.options) {
  const ledger = await openReader({ location: space.ledger, ...as });
  return bundleText(ledger, options).finally(() => ledger.close());
}
/** Lenient, so that an edit fails for what it is, and not for the signature that went with it. */
const check = (text, more = {}) => verifyBundle(saved(text), { ...auditor, allowUnsigned: true, ...more });
const linesOf = (text) => text.trimEnd().split('\n');
const eventOf = (line) => JSON.parse(line).event;

/** What anyone can do without the key: write the last line anew, with or without the old signature. */
function closed(lines, signed = null) {
  const body = `${lines.slice(0, -1).join('\n')}\n`;
  return `${body}${JSON.stringify({ end: { sha256: sha256(body), signed } })}\n`;
}
const withholding = (lines, hide) =>
  lines.map((line) => {
    const { seq, event } = JSON.parse(line);
    if (!event || !hide(event)) return line;
    return JSON.stringify({ withheld: { seq, level: 0, hash: leafHash(JSON.stringify(event)) } });
  });

const selection = await exported({ runs: [kept, open, failed] });
const signature = JSON.parse(linesOf(selection).at(-1)).end.signed;

test('a selection verifies with the public key, and gives the receipts of the ledger', async () => {
  const result = await check(selection);
  assert.deepEqual([result.ok, result.runs, result.bundle.selection], [true, 3, 'signed']);
  assert.match(result.bundle.caveat, /does not prove that no other run exists/);
  const [bundle, ledger] = [
    await openReader({ location: saved(selection), ...auditor }),
    await openReader(space.options),
  ];
  for (const run of [kept, open, failed])
    assert.deepEqual(await readReceipt(bundle, run), await readReceipt(ledger, run));
  await assert.rejects(readReceipt(bundle, other), { code: 'not-found' });
  await Promise.all([bundle.close(), ledger.close()]);
});

test('it holds nothing of other runs or streams, and content only when asked', async () => {
  for (const secret of [other, 'private-team', 'deploy', btoa('kept text')])
    assert.ok(!selection.includes(secret), secret);
  const bundle = await openBundle(saved(await exported({ runs: [kept], content: true })), auditor);
  assert.equal(String(await (await bundle.view()).content(kept, sha256('kept text'))), 'kept text');
  await bundle.close();
});

test('with nothing selected it is the whole ledger, which needs no private key and cannot be thinned', async () => {
  const whole = await exported({}, auditor);
  const { bundle, size, runs } = await check(whole);
  assert.deepEqual([bundle.selection, bundle.events, runs], ['whole', size, 5]);
  const thinned = withholding(linesOf(whole), ({ stream }) => stream === `run/${failed}`);
  assert.match((await check(closed(thinned))).problems[0].message, /withholds events/);
});

test('changing, dropping, repeating or swapping any line fails, even with the last line written anew', async () => {
  const lines = linesOf(await exported({ runs: [failed] }));
  for (let at = 1; at < lines.length - 1; at++) {
    const changed = lines[at].replace(/("time":"|"hash":")(.)/, (_, key, first) => key + (first === '1' ? '2' : '1'));
    const edits = [lines.with(at, changed), lines.toSpliced(at, 1), lines.toSpliced(at, 0, lines[at])];
    if (at > 1) edits.push(lines.toSpliced(at - 1, 2, lines[at], lines[at - 1]));
    for (const edit of edits) assert.equal((await check(closed(edit))).ok, false, `line ${at}`);
  }
  assert.match((await check(lines.slice(0, -1).join('\n'))).problems[0].message, /cut short/);
  assert.equal((await check(closed(lines))).ok, true);
});

test('an event replaced by its true hash fails: first, last, control, or the tail of an open run', async () => {
  const lines = linesOf(selection);
  for (const { id, type } of lines.map(eventOf).filter(Boolean)) {
    const hidden = withholding(lines, (event) => event.id === id);
    assert.equal((await check(closed(hidden, signature))).ok, false, type);
  }
  const unsigned = linesOf(await exported({ runs: [failed] }, auditor));
  for (const { id, type } of unsigned.map(eventOf).filter(Boolean))
    assert.equal((await check(closed(withholding(unsigned, (event) => event.id === id)))).ok, false, type);
  assert.match((await check(closed(lines))).problems[0].message, new RegExp(`${open} is not closed`));
});

test('a whole run taken out breaks the signature, and without one the bundle says what it is worth', async () => {
  const lines = linesOf(await exported({ runs: [kept, failed] }));
  const thinned = withholding(lines, ({ stream }) => stream === `run/${failed}`);
  assert.equal((await check(thinned.join('\n'))).ok, false);
  assert.equal((await check(closed(thinned, JSON.parse(lines.at(-1)).end.signed))).ok, false);
  const { bundle } = await check(closed(thinned));
  assert.equal(bundle.selection, 'unsigned');
  assert.match(bundle.caveat, /anyone may have taken whole runs out/);

  const again = await exported({}, { location: saved(closed(thinned)), home: space.home });
  assert.equal((await check(again)).bundle.selection, 'unsigned', 'a second export must not sign it');
});

test('a bundle thinned by any run and stripped of its signature fails, unless the verifier allows it', async () => {
  for (const original of [await exported({}), await exported({ runs: [kept, failed] })]) {
    assert.equal((await verifyBundle(saved(original), auditor)).ok, true);
    const lines = linesOf(original.replace('"scope":"ledger"', '"scope":"runs"'));
    const hidden = ({ stream }) => stream === `run/${failed}` || stream === `run/${open}`;
    const { ok, problems } = await verifyBundle(saved(closed(withholding(lines, hidden))), auditor);
    assert.deepEqual([ok, problems.map(({ code }) => code)], [false, ['selection-unsigned']]);
  }
});

test('an export without the private key says how to verify it, and a command that reads it says what it is', async () => {
  const run = (...args) => space.run(args, space.stranger);
  assert.match((await run('export', kept, '--out', 'keyless.bundle')).stderr, /--allow-unsigned/);
  const [strict, lenient, receipt] = await Promise.all([
    run('verify', '--bundle', 'keyless.bundle'),
    run('verify', '--bundle', 'keyless.bundle', '--allow-unsigned'),
    run('receipt', 'latest', '--ledger', 'keyless.bundle'),
  ]);
  assert.deepEqual([strict.code, lenient.code, receipt.json().run], [4, 0, kept]);
  for (const text of [lenient.stdout, receipt.stderr]) assert.match(text, /unsigned selection/);
});

test('a leaf that SQL and the rules would read differently fails', async () => {
  const twice = selection.replace('"verdict":"fail"', '"verdict":"pass","verdict":"fail"');
  assert.match((await check(twice)).problems[0].message, /canonical form/);
});

test('without the private key, a selection with an open run is refused', async () => {
  await assert.rejects(exported({ runs: [open] }, auditor), { code: 'signing-key-missing', message: /is not closed/ });
});

test('a bundle sealed with another key is not trusted', async () => {
  const forged = await recorded(async (ledger) => {
    await recordReview(ledger);
    return bundleText(ledger);
  });
  assert.equal((await check(forged.made)).problems[0].code, 'untrusted-key');
});

test('a well sealed but illegal history fails', async () => {
  const { made, key } = await recorded(async (ledger) => {
    const { opened, authorized, plan, attempt } = reviewFacts();
    const events = [opened, authorized, ...plan, attempt()];
    await ledger.record('run/01J00000000000000000000000', 0, () => ({ events }));
    return bundleText(ledger);
  });
  assert.equal((await check(made, { key })).problems[0].code, 'illegal-history');
});

test('content that no run retained fails', async () => {
  const lines = linesOf(await exported({ runs: [kept] }, auditor));
  const planted = { content: { run: kept, sha256: sha256('planted'), base64: btoa('planted') } };
  assert.match((await check(closed(lines.toSpliced(-1, 0, JSON.stringify(planted))))).problems[0].message, /retained/);
});

test('a bundle shows that it extends a kept seal, or says that it cannot', async () => {
  const extending = { extends: seal };
  assert.equal((await check(await exported({}), extending)).ok, true);
  assert.equal((await check(await exported({ runs: [failed], ...extending }), extending)).ok, true);
  assert.match((await check(await exported({ runs: [failed] }), extending)).problems[0].message, /export --extends/);
});

test('a byte-order mark, CRLF and blank lines change nothing', async () => {
  const bundle = await openReader({ location: saved(`\uFEFF${selection.replaceAll('\n', '\r\n\r\n')}`), ...auditor });
  assert.equal(bundle.summary.selection, 'signed');
  await bundle.close();
});

test('no flipped bit gives a bundle that verifies with other content', async () => {
  const bytes = Buffer.from(selection);
  const flip = fc.asyncProperty(fc.nat(bytes.length - 1), fc.nat(7), async (at, bit) => {
    const flipped = Buffer.from(bytes);
    flipped[at] ^= 1 << bit;
    const { ok } = await check(flipped).catch((error) => assert.equal(error.code, 'ledger-unavailable') ?? {});
    assert.ok(!ok || String(flipped).trim() === selection.trim());
  });
  await fc.assert(flip, { seed: 5, numRuns: 150 });
});

test('any choice of runs, across scan windows, reads back as exactly those runs', async () => {
  const big = await recorded(async (ledger) => {
    const runs = [];
    for (let index = 0; index < 12; index++) {
      runs.push(await recordReview(ledger));
      await ledger.append('noise', Array(1 + ((index * 97) % 300)).fill({ type: 'noise', data: null }));
    }
    return runs;
  });
  const property = fc.asyncProperty(fc.subarray(big.made, { minLength: 1 }), async (runs) => {
    const bundle = await openBundle(saved(await exported({ runs }, big.options)), big.options);
    const found = [];
    for await (const { state } of selectRuns(await bundle.view())) found.unshift(state.run);
    assert.deepEqual(found, runs);
    assert.equal((await check(await bundleText(bundle, { runs: [runs[0]] }), { key: big.key })).runs, 1);
    await bundle.close();
  });
  await fc.assert(property, { seed: 5, numRuns: 15 });
});
