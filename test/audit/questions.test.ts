import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { query } from '../../src/audit/index.ts';
import { runTask } from '../../src/harness/index.ts';
import { SCRIPTED_DIGEST } from '../../src/ollama/scripted-daemon.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { tempDir } from '../support/cli.ts';
import { needs } from '../support/needs.ts';
import { authorizationFor, recordReview } from '../support/runs.ts';
import { blocksIn, bundleText, page, project, saved, shell } from './support.ts';

const guide = page('auditing.md');
const space = await project({ after }, { 'src/a.ts': 'export const a = 1;\n' });
cpSync(join(space.dir, 'src'), join(space.dir, 'checkout/src'), { recursive: true });
const { run, authorization } = await space.reviewed();
space.daemon.models[0].digest = sha256('another model');
const stopped = (await space.reviewed()).run;

const made = await space.record(async (ledger) => {
  space.write('last-quarter.seal', (await ledger.view()).seal.note);
  const keeping = authorizationFor({ disclosure: { retain: 'content' }, execution: { threads: 2 } });
  const erased = await recordReview(ledger, { authorization: keeping, files: { 'src/moved.ts': 'by hash' } });
  await ledger.erase([erased], { reason: 'asked for', by: 'privacy' });
  const swapped = await recordReview(ledger, { ending: 'swapped' });
  const late = await recordReview(ledger, { ending: 'deadline' });
  const crashed = await recordReview(ledger, { ending: 'crashed' });
  await ledger.revoke(authorization.id, { reason: 'replaced', by: 'security' });
  const { schema, approvedBy, expiresAt } = space.authorization;
  const grant = { schema, approvedBy, expiresAt, task: { names: ['threshold'], maxSteps: 4 } };
  await runTask(ledger, { authorization: grant, task: 'threshold', seeds: '1..20', agent: 'reference' });
  await runTask(ledger, { authorization: grant, task: 'threshold', seeds: '1..2', agent: 'idle' });
  return { erased, swapped, late, crashed, bundle: saved(await bundleText(ledger)) };
});
const { erased, swapped, late, crashed } = made;

const rows = (text) => text.trim().split(/\r?\n/).slice(1);
const holds =
  (...patterns) =>
  (text) => {
    assert.equal(rows(text).length, patterns.length, text);
    for (const [index, pattern] of patterns.entries()) assert.match(rows(text)[index], new RegExp(pattern));
  };
const answers = [
  (text) => assert.match(text, /^Verified.+Runs: 28/),
  (text) => assert.match(text, /extends the seal in last-quarter.seal/),
  (text) => assert.equal(rows(text).length, 28),
  (text) => assert.equal(new Set(rows(text)).size, 25),
  holds('^release-engineering +2099\\S+ +1 +\\d{4}-'),
  holds(`^${stopped} +preflight .+ no: stopped`, `^${swapped} +postflight .+${sha256('another model')}.+ possibly`),
  holds(`^0 +0 +1 +8192 +256 +${SCRIPTED_DIGEST} +confirmed +cpu`),
  (text) => {
    const found = rows(text).map((row) =>
      row
        .replace(/ +\S+Z +/, ' ')
        .replace(/ +/g, ' ')
        .trim(),
    );
    const expected = [
      `${stopped} refused identity-mismatch`,
      `${swapped} refused identity-changed`,
      `${late} refused deadline-exceeded`,
      `${late} cut off deadline`,
      `${crashed} cut off no ending recorded`,
      `${crashed} left unknown nothing ended the run`,
    ];
    assert.deepEqual(found.sort(), expected.sort());
  },
  holds(
    `^${run} .+ never-kept +1`,
    `^${stopped} .+ 0 `,
    `^${erased} +src/moved.ts .+ erased .+ privacy +asked for`,
    swapped,
    late,
    crashed,
  ),
  (text) => {
    assert.match(text, /authorization.execution.threads\n +- 1\n +\+ 2/);
    assert.equal(text.match(/ review /g).length, 6);
  },
  holds('threshold +reference +20 +20 +100', 'threshold +idle +2 +0 +0'),
  (text) => assert.match(text, /Rebuilt 1 request from the files/),
];

const questions = guide.split(/^### (?=\d+\. )/m).slice(1);
const env = { ...space.stranger.env, RUN: run, OTHER: erased, DIGEST: SCRIPTED_DIGEST, SHA256: sha256('by hash') };

describe("the auditor's questions, run from the page on a bundle with only the public key", { concurrency: 2 }, () => {
  test('there are twelve', () => assert.equal(questions.length, 12));
  for (const [index, question] of questions.entries()) {
    test(question.split('\n')[0], needs('bash'), async () => {
      answers[index](await shell(blocksIn(question, 'sh')[0], space.dir, { ...env, VOUCHLOG_LEDGER: made.bundle }));
    });
  }
});

test('the same SQL gives the same rows in the sqlite3 shell', needs('sqlite3'), async () => {
  const statements = [...guide.matchAll(/^vouchlog query "([^"]+)"/gm)].map(([, sql]) =>
    sql.replace(/\$(\w+)/g, (_, name) => env[name]),
  );
  assert.equal(statements.length, 6);
  const copy = join(tempDir(), 'copy.db');
  cpSync(space.ledger, copy);
  await space.record(async (ledger) => {
    for (const sql of statements) {
      const ours = [];
      for await (const batch of (await query(ledger, sql)).batches) ours.push(...batch);
      assert.deepEqual(JSON.parse(String(execFileSync('sqlite3', ['-readonly', '-json', copy, sql]))), ours);
    }
  });
});

test('the page lists every view with its columns', async () => {
  const documented = [...guide.matchAll(/^\| `(\w+)` \| [^|`]+ \| (`\w+`, .+) \|$/gm)];
  await space.record(async (ledger) => {
    const sql = `select name, (select group_concat('\`' || name || '\`', ', ') from pragma_table_info(v.name)) as columns
      from sqlite_schema v where type = 'view'`;
    const views = {};
    for await (const batch of (await query(ledger, sql)).batches)
      for (const { name, columns } of batch) views[name] = columns;
    assert.deepEqual(Object.fromEntries(documented.map(([, name, columns]) => [name, columns])), views);
  });
});
