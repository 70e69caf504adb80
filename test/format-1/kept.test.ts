// Every release must pass this on the files in kept/, as they are. If it fails, mend the release.
import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, test } from 'node:test';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { verifyReader } from '../../src/audit/bundle-check.ts';
import { openReader, query, readReceipt, replay } from '../../src/index.ts';
import { workspace } from '../support/cli.ts';
import { schemaFolder } from '../support/schemas.ts';
import { keptFolder, keptReceipts } from './kept.ts';

const space = workspace();
cpSync(keptFolder, space.dir, { recursive: true });
const path = (name: string) => join(space.dir, name);
const text = (name: string) => readFileSync(path(name), 'utf8');

async function opened(t, name: string, key = 'first.vkey') {
  const reader = await openReader({ location: path(name), key: path(key) });
  t.after(() => reader.close());
  return reader;
}

const failedRuns = [...keptReceipts]
  .filter(([, receipt]) => JSON.parse(receipt).outcome === 'failed')
  .map(([run]) => run);

for (const [name, runs] of [
  ['ledger.db', [...keptReceipts.keys()]],
  ['whole.bundle', [...keptReceipts.keys()]],
  ['failed.bundle', failedRuns],
]) {
  describe(`format 1: ${name}`, () => {
    test('verifies with either key of the rotation, long after every approval has expired', async (t) => {
      t.mock.method(Date, 'now', () => Date.parse('2200-01-01'));
      for (const key of ['first.vkey', 'second.vkey']) {
        const verified = await verifyReader(await opened(t, name, key), { extends: text('before-rotation.seal') });
        assert.deepEqual([verified.problems, verified.runs], [[], runs.length]);
      }
    });

    test('gives every receipt, byte for byte', async (t) => {
      const reader = await opened(t, name);
      for (const run of runs)
        assert.equal(`${JSON.stringify(await readReceipt(reader, run), null, 2)}\n`, keptReceipts.get(run));
      const printed = await space.run(['receipt', runs[0], '--ledger', name, '--key', 'first.vkey']);
      assert.equal(printed.stdout, keptReceipts.get(runs[0]));
    });

    test('replays every run', async (t) => {
      const reader = await opened(t, name);
      for (const run of runs) {
        const { ok, receipt } = await replay(reader, run);
        assert.deepEqual([ok, receipt], [true, JSON.parse(keptReceipts.get(run))]);
      }
    });
  });
}

test('format 1: the recorded requests are built again from the files, and from retained content', async (t) => {
  const reader = await opened(t, 'ledger.db');
  const runOf = (label: string) =>
    [...keptReceipts].find(([, receipt]) => JSON.parse(receipt).labels.case === label)[0];
  for (const [label, root, rebuilt] of [
    ['passed', path('root'), 1],
    ['resumed', path('root'), 2],
    ['failed', undefined, 1],
    ['good.json', undefined, 1],
  ]) {
    const { requests } = await replay(reader, runOf(label), { root });
    assert.deepEqual([requests.rebuilt, requests.changed], [rebuilt, []], label);
  }
});

test('format 1: every view gives the same rows, and may only have gained columns', async (t) => {
  for (const name of ['ledger.db', 'whole.bundle']) {
    const reader = await opened(t, name);
    for (const file of readdirSync(path('views'))) {
      const rows = text(join('views', file)).trimEnd().split('\n');
      const { batches } = await query(
        reader,
        `select ${Object.keys(JSON.parse(rows[0]))} from ${basename(file, '.jsonl')}`,
      );
      const found = [];
      for await (const batch of batches) found.push(...batch.map((row) => JSON.stringify(row)));
      assert.deepEqual(found.sort(), rows.sort(), file);
    }
  }
});

test('format 1: the ledger holds every type of event, and each event and receipt meets its published schema', async (t) => {
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  const validators = new Map();
  const assertMeets = (schema: string, value) => {
    if (!validators.has(schema))
      validators.set(schema, ajv.compile(JSON.parse(readFileSync(join(schemaFolder, `${schema}.json`), 'utf8'))));
    assert.ok(validators.get(schema)(value), `${schema}: ${ajv.errorsText(validators.get(schema).errors)}`);
  };
  const types = new Set<string>();
  for await (const { type, data } of (await opened(t, 'ledger.db')).readAll()) {
    if (!type.endsWith('@1')) continue;
    types.add(`${type}.json`);
    assertMeets(`events/${type}`, data);
  }
  for (const receipt of keptReceipts.values()) assertMeets('receipt@1', JSON.parse(receipt));
  assert.deepEqual(
    [...types].sort(),
    readdirSync(join(schemaFolder, 'events'))
      .filter((name) => name.endsWith('@1.json'))
      .sort(),
  );
});
