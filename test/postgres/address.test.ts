import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { addressOf } from '../../src/ledger/postgres/address.ts';
import { workspace } from '../support/cli.ts';

test('every spelling of one ledger has one location, with no user or password', () => {
  for (const url of [
    'postgres://writer:secret@db.example/audit',
    'postgresql://auditor@DB.example:5432/audit?sslmode=require&schema=public',
    'postgres://db.example/audit?user=me@tenant&password=se@cret',
    'postgres:///audit?host=db.example&port=5432',
    ' postgres://writer:se@cret@db.example/audit\r\n',
  ])
    assert.equal(addressOf(url).location, 'postgres://db.example:5432/audit');
});

test('a location keeps the schema, an IPv6 address and a socket folder, and can be opened again', () => {
  for (const [url, location] of [
    ['postgres://u@db.example/audit?schema=team_a', 'postgres://db.example:5432/audit?schema=team_a'],
    ['postgres://db.example/audit?options=-c%20search_path%3Dteam_a', 'postgres://db.example:5432/audit?schema=team_a'],
    ['postgres://u@[::1]:6000/audit', 'postgres://[::1]:6000/audit'],
    ['postgres:///audit?host=/run/db', 'postgres://%2Frun%2Fdb:5432/audit'],
  ]) {
    assert.equal(addressOf(url).location, location);
    assert.equal(addressOf(location).location, location);
  }
});

test('a schema name is never more than a name', () => {
  for (const name of ['', 'Team', 'a"b', 'a;drop', 'pg_catalog', 'x'.repeat(64)])
    assert.throws(() => addressOf(`postgres://db.example/audit?schema=${encodeURIComponent(name)}`), /schema name/);
});

test('no piece of a password shows, whatever characters were left unescaped in it', () => {
  const piece = fc.constantFrom(...'@/?#%:&= \\[]', '123', 'hush');
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 6 }), (pieces) => {
      let shown: string;
      try {
        shown = addressOf(`postgres://writer:${pieces.join('')}hush@db.example/audit`).location;
      } catch (error) {
        assert.equal(error.code, 'invalid-input');
        shown = inspect(error);
      }
      assert.doesNotMatch(shown, /hush/);
    }),
    { seed: 8, numRuns: 2000 },
  );
});

test('what was meant as a URL is not taken for a file name', async () => {
  const space = workspace();
  for (const ledger of [
    'postgres:/u:hush@db/audit',
    'jdbc:postgresql://db/audit?password=hush',
    'host=db password=hush',
    '"postgres://u:hush@db/audit"',
    'DATABASE_URL=postgresql://u:hush@db/audit',
  ]) {
    const input = '{"type":"t","data":1}';
    const { code, stderr } = await space.run(['append', '--stream', 's', '--ledger', ledger], { input });
    assert.equal(code, 2);
    assert.match(stderr, /Expected postgres:\/\/USER/);
    assert.doesNotMatch(stderr, /hush/);
  }
  assert.deepEqual(readdirSync(space.dir), []);
});
