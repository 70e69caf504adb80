import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { generateSigningKey } from '../../src/proof/note-key.ts';
import { projectRoot, tempDir } from '../support/cli.ts';
import { needs } from '../support/needs.ts';
import { blocksIn, page, project, saved, shell } from './support.ts';

const guide = page('ci.md');
const [workflow] = blocksIn(guide, 'yaml');

test('actionlint accepts the workflow, and not a broken one', needs('actionlint'), () => {
  const lint = (text) => spawnSync('actionlint', [saved(text, 'review.yml')], { encoding: 'utf8' });
  const { status, stdout } = lint(workflow);
  assert.equal(status, 0, stdout);
  assert.equal(lint(workflow.replace('needs: review', 'needs: nothing')).status, 1);
});

test("the workflow's commands pass a reviewed change, and not the commit after it", needs('bash', 'git'), async (t) => {
  const space = await project(t, { 'src/a.ts': 'one\n', 'README.md': 'one\n', '.gitignore': '.vouchlog' });
  space.git('init', '-q');
  space.commit();
  space.write('src/a.ts', 'two\n');
  space.write('README.md', 'two\n');
  space.commit();
  const runner = tempDir();
  symlinkSync(space.dir, join(runner, 'change'));
  cpSync(join(space.dir, 'auth.json'), join(runner, /AUTH: (.+)/.exec(workflow)[1]));

  const [review, exporting, gate] = workflow.match(/vouchlog \w+ --(?:.*\\\n)*.*/g);
  assert.match(review, /--endpoint "\$OLLAMA_URL"/);
  const { secret, verifier } = generateSigningKey();
  const env = {
    AUTH: /AUTH: (.+)/.exec(workflow)[1],
    BASE: String(space.git('rev-parse', 'HEAD~1')).trim(),
    GITHUB_SHA: 'f00d',
    OLLAMA_URL: space.daemon.url,
    RUNNER_TEMP: runner,
    VOUCHLOG_HOME: tempDir(),
    VOUCHLOG_TRUSTED_KEY: verifier.text,
  };
  await shell(review, runner, { ...env, VOUCHLOG_SIGNING_KEY: secret });
  await shell(exporting, runner, env);
  assert.match(await shell(gate, runner, env), /holds for 1 run/);
  assert.match(readFileSync(join(runner, 'vouchlog.xml'), 'utf8'), /tests="1" failures="0"/);
  space.write('src/b.ts', 'slipped in\n');
  space.commit();
  await assert.rejects(shell(gate, runner, env), { code: 1, stdout: /src\/b.ts was not reviewed/ });
});

test('the node:test example passes, and fails once the code moves on', async (t) => {
  const space = await project(t, { 'src/a.ts': 'one\n', 'gate.test.mjs': blocksIn(guide, 'js')[0] });
  mkdirSync(join(space.dir, 'node_modules'));
  symlinkSync(projectRoot, join(space.dir, 'node_modules', 'vouchlog'), 'junction');
  await space.reviewed();
  const env = { PATH: process.env.PATH, VOUCHLOG_HOME: space.home };
  const example = () => spawnSync(process.execPath, ['gate.test.mjs'], { cwd: space.dir, env, encoding: 'utf8' });
  assert.match(example().stdout, /pass 1/);
  space.write('src/a.ts', 'two\n');
  assert.match(example().stdout, /src\/a.ts has changed.+fail 1/s);
});
