import assert from 'node:assert/strict';
import { createPublicKey, verify } from 'node:crypto';
import { test } from 'node:test';
import { canonicalEnd } from '../../src/proof/canonical-end.ts';
import { canonicalJson } from '../../src/proof/canonical-json.ts';
import { preAuthenticationEncoding } from '../../src/proof/dsse.ts';
import { Frontier, leafHash } from '../../src/proof/merkle.ts';
import { checkConsistency, checkInclusion } from '../../src/proof/merkle-proofs.ts';
import { parseVerifierKey } from '../../src/proof/note-key.ts';
import { parseJson } from '../../src/proof/parse-json.ts';
import { isSignedBy, parseNote } from '../../src/proof/signed-note.ts';
import { needsShared, vector } from '../support/vectors.ts';

const shared = needsShared('vectors');
const hex = (base64) => Buffer.from(base64 ?? '', 'base64').toString('hex');

test('RFC 8785: documents', shared, () => {
  for (const name of ['arrays', 'french', 'structures', 'unicode', 'values', 'weird']) {
    const canonical = canonicalJson(parseJson(vector(`rfc8785/input/${name}.json`)));
    assert.equal(canonical, vector(`rfc8785/output/${name}.json`));
    assert.equal(Buffer.from(canonical).toString('hex'), vector(`rfc8785/outhex/${name}.txt`).replace(/\s/g, ''));
    assert.equal(canonicalEnd(canonical, 0), canonical.length);
  }
});

test('RFC 8785: numbers', shared, () => {
  const rows = [...vector('rfc8785/numbers-sample.csv').matchAll(/^([0-9a-f]+),(\S+)/gm)];
  assert.equal(rows.length, 7);
  for (const [, bits, text] of rows)
    assert.equal(canonicalJson(Buffer.from(bits.padStart(16, '0'), 'hex').readDoubleBE()), text);
});

test('RFC 6962: roots', shared, () => {
  const { leavesHex, rootsHexBySize } = JSON.parse(vector('rfc6962/tree.json'));
  const frontier = new Frontier();
  const roots = [frontier.root];
  for (const leaf of leavesHex) {
    frontier.append(leafHash(Buffer.from(leaf, 'hex').toString()));
    roots.push(frontier.root);
  }
  assert.deepEqual(roots, rootsHexBySize);
});

test('RFC 6962: inclusion proofs', shared, () => {
  const cases = JSON.parse(vector('rfc6962/inclusion.json'));
  assert.equal(cases.length, 98);
  for (const c of cases) {
    const holds = checkInclusion(hex(c.leafHash), c.leafIdx, (c.proof ?? []).map(hex), {
      size: c.treeSize,
      root: hex(c.root),
    });
    assert.equal(holds, !c.wantErr, c.file);
  }
});

test('RFC 6962: consistency proofs', shared, () => {
  const cases = JSON.parse(vector('rfc6962/consistency.json'));
  assert.equal(cases.length, 98);
  for (const c of cases) {
    const holds = checkConsistency({ size: c.size1, root: hex(c.root1) }, (c.proof ?? []).map(hex), {
      size: c.size2,
      root: hex(c.root2),
    });
    assert.equal(holds, !c.wantErr, c.file);
  }
});

test('C2SP signed notes', shared, () => {
  const key = parseVerifierKey(vector('signed-note/example.vkey').trim());
  const note = vector('signed-note/example.note');
  assert.ok(isSignedBy(parseNote(note), key));
  assert.ok(!isSignedBy(parseNote(note.replace('example message', 'Example message')), key));
  const cosigned = parseNote(vector('signed-note/cosigned-checkpoint.parse-only.txt'));
  assert.deepEqual(
    cosigned.signatures.map(({ name }) => name),
    ['example.com/behind-the-sofa', 'witness.example.com/w1'],
  );
});

test('DSSE: the published signature covers our encoding', shared, () => {
  const v = JSON.parse(vector('dsse/hello-world.json'));
  const encoded = preAuthenticationEncoding(v.payloadType, v.body);
  assert.equal(encoded.toString(), v.pae);
  const [x, y] = [v.publicXDecimal, v.publicYDecimal].map((n) =>
    Buffer.from(BigInt(n).toString(16).padStart(64, '0'), 'hex').toString('base64url'),
  );
  const key = createPublicKey({ format: 'jwk', key: { kty: 'EC', crv: v.curve, x, y } });
  assert.ok(
    verify('sha256', encoded, { key, dsaEncoding: 'ieee-p1363' }, Buffer.from(v.envelope.signatures[0].sig, 'base64')),
  );
});
