import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { test } from 'node:test';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { openForRecording } from '../../src/ledger/ledger.ts';
import { readReceipt } from '../../src/ledger/load-run.ts';
import { tempDir } from '../support/cli.ts';
import { authorizationFor, recordReview } from '../support/runs.ts';
import { schemaFiles, schemaFolder } from '../support/schemas.ts';

const published = (path) => readFileSync(join(schemaFolder, path), 'utf8');

test('ledger-schemas/ is what the code generates; if not, run "npm run schemas"', () => {
  const paths = readdirSync(schemaFolder, { recursive: true }).filter((path) => path.endsWith('.json'));
  assert.deepEqual(new Map(paths.map((path) => [path.replaceAll(sep, '/'), published(path)])), schemaFiles);
});

test('another validator accepts real events and receipts under the published schemas', async (t) => {
  const ajv = new Ajv2020({ validateFormats: false });
  const fits = (name, value) => ajv.validate(JSON.parse(published(`${name}.json`)), value);
  const ledger = await openForRecording({ location: join(tempDir(), 'ledger.db') });
  t.after(() => ledger.close());
  assert.ok(fits('receipt@1', await readReceipt(ledger, await recordReview(ledger, { ending: 'swapped' }))));
  for await (const { type, data } of ledger.readAll()) assert.ok(fits(`events/${type}`, data), type);
  assert.ok(fits('authorization@1', authorizationFor()));
  assert.ok(!fits('authorization@1', authorizationFor({ execution: { threads: true } })));
});
