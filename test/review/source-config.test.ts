import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { sha256 } from '../../src/proof/sha256.ts';
import { checkConfig } from '../../src/review/check-config.ts';
import { sourceConfig } from '../../src/review/index.ts';
import { answer, bigFiles, filesHolding, finding, scene } from './support.ts';

const SCHEMA =
  '{"type":"object","properties":{"port":{"type":"integer"}},"required":["port"],"additionalProperties":false}';
const CANDIDATE = '\ufeff{ "port":  8080 }\r\n';
const FILES = ['--config', 'candidate.json', '--schema', 'schema.json', '--out', 'out.json'];

async function gate(t, candidate = CANDIDATE, auth = {}) {
  const s = await scene(t, { files: { ...bigFiles(2), 'candidate.json': candidate, 'schema.json': SCHEMA }, auth });
  const [config, schema, out] = ['candidate.json', 'schema.json', 'out.json'].map((name) => join(s.dir, name));
  return {
    ...s,
    out,
    cli: (...args) => s.run(['source-config', ...s.flags, ...FILES, ...args, 'src']),
    call: async (options = {}) => sourceConfig(await s.open(), { ...s.inputs, config, schema, out, ...options }),
  };
}

test('a pass writes the exact bytes that were reviewed, with the receipt beside them', async (t) => {
  const s = await gate(t, CANDIDATE, { disclosure: { retain: 'content' } });
  s.daemon.hooks['/api/chat'] = (call) => {
    s.write('candidate.json', '{"port":"edited meanwhile"}');
    call.proceed();
  };
  const result = await s.cli('--json');
  assert.equal(result.code, 0);
  assert.deepEqual(readFileSync(s.out), Buffer.from(CANDIDATE));
  const receipt = JSON.parse(s.read('out.json.receipt.json'));
  assert.deepEqual(receipt, result.json());
  assert.deepEqual(receipt.config, { schema: sha256(SCHEMA), candidate: sha256(CANDIDATE), errors: 0 });
  assert.deepEqual(
    [receipt.kind, receipt.model.approved, receipt.execution.policy, receipt.evidence.files.length],
    ['source-config', s.inputs.authorization.model, s.inputs.authorization.execution, 2],
  );
  assert.deepEqual(
    s.daemon.inferences().map(({ body }) => body.includes('8080')),
    [true, true],
  );
  assert.equal((await s.run(['verify'])).code, 0);
});

test('a candidate that breaks the schema fails, and the model is not asked', async (t) => {
  const s = await gate(t, '{"port":"80","prot":1}');
  const { code, stdout } = await s.cli();
  assert.equal(code, 1);
  assert.match(
    stdout,
    /candidate.json .*additional properties: "prot"\n.*\/port must be integer\nRun \w+: failed \(2 violations/,
  );
  for (const candidate of ['{"port":1,"port":2}', '{"port":80,}', '', Buffer.of(0xff)]) {
    s.write('candidate.json', candidate);
    const { receipt } = await s.call();
    assert.deepEqual([receipt.outcome, receipt.final, receipt.requests], ['failed', true, []]);
  }
  assert.deepEqual([s.daemon.received, existsSync(s.out), existsSync(`${s.out}.receipt.json`)], [[], false, false]);
});

test('no other outcome touches the files that are there', async (t) => {
  const s = await gate(t);
  for (const name of ['out.json', 'out.json.receipt.json']) s.write(name, 'earlier');
  const fail = answer('fail', [finding('/candidate.json')]);
  for (const [outcome, said] of Object.entries({ inconclusive: answer('inconclusive'), refused: '{', failed: fail })) {
    s.daemon.answer = said;
    const { receipt, report } = await s.call();
    assert.deepEqual(
      [receipt.outcome, s.read('out.json'), s.read('out.json.receipt.json')],
      [outcome, 'earlier', 'earlier'],
    );
    if (outcome === 'failed') assert.equal(report.findings[0].evidence, 'candidate.json');
  }
});

test('it resumes with its own candidate and schema only', async (t) => {
  const s = await gate(t);
  s.daemon.hooks['/api/chat'] = (call) =>
    s.daemon.inferences().length === 2 ? call.json('crashed', 500) : call.proceed();
  const resume = (await s.call()).receipt.run;
  const changed = async (attempt) => (await attempt).receipt.refusal.resume.changed;
  s.write('other.json', '{"port":"81"}');
  assert.ok((await changed(s.call({ resume, config: join(s.dir, 'other.json') }))).includes('candidate'));
  assert.deepEqual(await changed(s.call({ resume, schema: join(s.dir, 'other.json') })), ['schema']);
  assert.ok((await changed(s.review({ resume }))).includes('kind'));
  assert.equal(existsSync(s.out), false);
  assert.equal((await s.run(['checkpoint', resume, '--auth', 'auth.json', ...FILES, 'src'])).code, 0);
  assert.equal((await s.cli('--resume', resume)).code, 0);
  assert.deepEqual([s.read('out.json'), s.daemon.inferences().length], [CANDIDATE, 3]);
});

test('an excluded candidate is neither sent nor retained, even if it breaks the schema', async (t) => {
  for (const candidate of [CANDIDATE, '{"port":"a-secret"}']) {
    const s = await gate(t, candidate, { disclosure: { exclude: ['candidate.*'], retain: 'content' } });
    assert.deepEqual([(await s.cli('--json')).json().refusal?.code, s.daemon.received], ['evidence-not-approved', []]);
    assert.deepEqual(filesHolding(join(s.dir, '.vouchlog'), candidate), []);
  }
});

test('--out may not be the ledger', async (t) => {
  const s = await gate(t);
  assert.equal((await s.cli()).code, 0);
  const { code, stderr } = await s.cli('--out', '.vouchlog/ledger.db');
  assert.deepEqual([code, (await s.run(['verify'])).code], [2, 0], stderr);
  await assert.rejects(s.call({ out: s.ledger }), /would destroy the ledger/);
});

test('an unusable schema or output is an error before anything is recorded', async (t) => {
  const s = await gate(t);
  for (const out of ['missing/out.json', 'src', 'schema.json']) assert.equal((await s.cli('--out', out)).code, 2, out);
  s.write('schema.json', '{"type":"integr"}');
  assert.match((await s.cli()).stderr, /Cannot use the JSON Schema/);
  assert.equal(existsSync(s.ledger), false);
});

test('the schema check follows each dialect, and cannot be switched off by accident', async () => {
  const check = (value, schema) => checkConfig(Buffer.from(JSON.stringify(value)), Buffer.from(JSON.stringify(schema)));
  for (const [schema, good, bad] of [
    [{ prefixItems: [{ type: 'string' }] }, ['a'], [1]],
    [{ $schema: 'http://json-schema.org/draft-07/schema#', items: [{ type: 'string' }] }, ['a'], [1]],
    [{ $schema: 'https://json-schema.org/draft/2019-09/schema', unevaluatedProperties: false }, {}, { a: 1 }],
    [{ $async: true, type: 'string', 'x-note': 1 }, 'a', 1],
    [{ required: ['constructor'] }, { constructor: 1 }, {}],
    [{ multipleOf: 0.01 }, 0.07, 0.075],
    [{ format: 'ipv4' }, '127.0.0.1', '127.0.0'],
    [{ items: { $ref: '#' }, type: 'array' }, [[]], [[1]]],
  ]) {
    assert.deepEqual(
      [(await check(good, schema)).length, (await check(bad, schema)).length],
      [0, 1],
      JSON.stringify(schema),
    );
  }
  assert.equal((await check({}, false)).length, 1);
  for (const schema of [[], null, { $ref: 'other.json' }, { $schema: 'http://json-schema.org/draft-04/schema#' }]) {
    await assert.rejects(check({}, schema), { code: 'invalid-input' });
  }
});
