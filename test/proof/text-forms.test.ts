import assert from 'node:assert/strict';
import { verify } from 'node:crypto';
import { test } from 'node:test';
import canonicalize from 'canonicalize';
import fc from 'fast-check';
import { encodeLeaf, filingOf } from '../../src/ledger/leaf.ts';
import { newId } from '../../src/ledger/new-id.ts';
import { canonicalEnd } from '../../src/proof/canonical-end.ts';
import { canonicalJson, fixed, MAX_DEPTH } from '../../src/proof/canonical-json.ts';
import { signEnvelope } from '../../src/proof/dsse.ts';
import { leafHash } from '../../src/proof/merkle.ts';
import { generateSigningKey, parseSigningKey, parseVerifierKey, pemOf } from '../../src/proof/note-key.ts';
import { isSealedBy, parseSeal, signSeal } from '../../src/proof/seal.ts';

const json = fc.oneof(fc.jsonValue({ stringUnit: 'binary' }), fc.jsonValue({ stringUnit: 'binary-ascii' }));
const isCanonical = (text) => canonicalEnd(text, 0) === text.length;
const edit = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom('', ...'"\\/,:{}[] .-+eE019abu\n\x7f'));
const edited = (text, [at, cut, put]) => text.slice(0, at % text.length) + put + text.slice((at % text.length) + cut);

test('the canonical form is that of an independent implementation', () => {
  fc.assert(
    fc.property(json, (value) => canonicalJson(value) === canonicalize(value)),
    { seed: 2, numRuns: 1000 },
  );
});

test('text is recognised as canonical exactly when writing its value gives it back', () => {
  const survives = (text) => {
    try {
      return canonicalJson(JSON.parse(text)) === text;
    } catch {
      return false;
    }
  };
  fc.assert(
    fc.property(json, edit, (value, change) => {
      const canonical = canonicalJson(value);
      for (const text of [canonical, JSON.stringify(value), edited(canonical, change).toWellFormed()])
        assert.equal(isCanonical(text), survives(text), text);
    }),
    { seed: 3, numRuns: 5000 },
  );
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  const awkward = [
    '-0',
    '1.0',
    '1e21',
    '1e+21',
    '01',
    '9007199254740993',
    '{"a":1,"a":1}',
    '{"10":1,"9":1}',
    '{"9":1,"10":1}',
  ];
  for (const text of [
    ...awkward,
    '"\\u000a"',
    '"\\u001F"',
    '"\\u000b"',
    '"\\/"',
    '"\\ud800"',
    nested(MAX_DEPTH),
    nested(MAX_DEPTH + 1),
  ])
    assert.equal(isCanonical(text), survives(text), text);
});

test('a leaf is the canonical form of its event, and gives its columns back', () => {
  const name = fc.string({ unit: fc.constantFrom(...'a"\\/é😀,:'), minLength: 1 });
  const filing = fc.record({
    stream: name,
    type: name,
    version: fc.integer({ min: 1 }),
    idempotencyKey: fc.option(name, { nil: undefined }),
  });
  fc.assert(
    fc.property(json, filing, (data, columns) => {
      const envelope = { ...columns, id: newId(), time: new Date().toISOString() };
      const leaf = encodeLeaf(canonicalJson(data), envelope);
      assert.equal(leaf, canonicalize({ ...envelope, data }));
      assert.deepEqual(filingOf(leaf), { ...columns });
      assert.equal(filingOf(`${leaf}\n`), undefined);
    }),
    { seed: 4, numRuns: 500 },
  );
});

test('no edit of a seal keeps its signature', () => {
  const key = generateSigningKey();
  const seal = signSeal('vouchlog/origin', { size: 12, root: leafHash('x') }, 3, key);
  assert.deepEqual(parseSeal(seal.note), seal);
  assert.ok(isSealedBy(seal, key.verifier));
  assert.ok(!isSealedBy(seal, generateSigningKey(key.verifier.name).verifier));
  fc.assert(
    fc.property(edit, (change) => {
      const note = edited(seal.note, change);
      const parsed = parseSeal(note);
      return note === seal.note || !parsed || !isSealedBy(parsed, key.verifier);
    }),
    { seed: 5, numRuns: 2000 },
  );
});

test('keys survive their text, with or without a plus in it, and no edit of it', () => {
  for (const change of fc.sample(edit, { seed: 6, numRuns: 100 })) {
    const { secret, verifier } = generateSigningKey('release-engineering');
    assert.equal(parseSigningKey(secret).verifier.text, verifier.text);
    assert.ok(parseVerifierKey(verifier.text).publicKey.equals(verifier.publicKey));
    const text = edited(verifier.text, change);
    assert.equal(parseVerifierKey(text) === undefined, text !== verifier.text);
    assert.equal(parseVerifierKey(secret), undefined);
  }
  assert.throws(() => generateSigningKey('a b'), { code: 'invalid-input' });
});

test('a DSSE envelope verifies with the PEM key, and counts bytes', () => {
  const key = generateSigningKey();
  const { payload, signatures } = signEnvelope('t', 'é', key);
  assert.equal(Buffer.from(payload, 'base64').toString(), 'é');
  assert.ok(verify(null, Buffer.from('DSSEv1 1 t 2 é'), pemOf(key.verifier), Buffer.from(signatures[0].sig, 'base64')));
});

test('a fixed value cannot be changed at any depth, so the form kept for it stays true', () => {
  const value = fixed({ b: [{ c: 1 }], a: 'x' });
  for (const change of [() => delete value.a, () => value.b.push(2), () => value.b[0].c++])
    assert.throws(change, TypeError);
  assert.equal(canonicalJson(value), canonicalize(value));
  assert.throws(() => fixed({ a: Number.NaN }), { code: 'invalid-input' });
});
