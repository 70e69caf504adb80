import assert from 'node:assert/strict';
import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { checkRuns } from '../../src/audit/index.ts';
import { sourceConfig } from '../../src/review/index.ts';
import { needs } from '../support/needs.ts';
import { project } from './support.ts';

const files = {
  'src/a.ts': 'export const a = 1;\n',
  'src/b.ts': 'export const b = 2;\n',
  'src/logo.ico': '\0\0\x01\0',
  'src/.env': 'SECRET=1',
  'src/out/built.js': 'built',
  '.gitignore': 'out\n.env\n.vouchlog\n',
};

const gapsIn = (space, options) =>
  space.record(async (ledger) => {
    const { runs } = await checkRuns(ledger, { runs: ['latest'], root: space.dir, ...options });
    return runs[0].failures.map(({ message }) => message).join('\n');
  });
const src = { covers: ['src'] };

describe('assert --covers', { concurrency: 2 }, () => {
  test('holds for what was reviewed, and not once a file is edited, added or removed', async (t) => {
    const space = await project(t, files);
    await space.reviewed();
    assert.equal((await space.run(['assert', 'latest', '--covers', 'src'])).code, 0);
    space.write('src/a.ts', 'export const a = 2;\n');
    space.write('src/c.ts', 'new');
    rmSync(join(space.dir, 'src/b.ts'));
    const expected =
      'src/a.ts has changed since it was reviewed\nsrc/c.ts was not reviewed\nsrc/b.ts was reviewed, and is gone';
    assert.equal(await gapsIn(space, src), expected);
  });

  test('a review of one harmless file does not pass for the folder, by path or by approval', async (t) => {
    const space = await project(t, files);
    await space.reviewed({ paths: ['src/a.ts'] });
    assert.equal(await gapsIn(space, { covers: ['src/a.ts'] }), '');
    assert.equal(await gapsIn(space, src), 'src/b.ts was not reviewed');

    const narrow = { ...space.authorization, disclosure: { ...space.authorization.disclosure, include: ['src/a.ts'] } };
    await space.reviewed({ authorization: narrow });
    assert.match(await gapsIn(space, src), /^src\/b.ts was not reviewed: no glob.+give --auth/);
    assert.match(await gapsIn(space, { ...src, authorization: space.authorization }), /disclosure.include/);
    assert.equal(await gapsIn(space, { ...src, authorization: narrow }), '');
    assert.match(await gapsIn(space, { covers: ['src/b.ts'], authorization: narrow }), /cannot be evidence/);
    assert.match(await gapsIn(space, { covers: ['.vouchlog'], authorization: narrow }), /no approved file/);
  });

  test('code is not hidden by a NUL byte, another encoding or a .gitignore', needs('git'), async (t) => {
    const hidden = {
      'src/nul.js': '//\0\nrun()',
      'src/latin.js': Buffer.from('//\xe9', 'latin1'),
      'src/out/x.js': 'x',
    };
    const space = await project(t, { ...files, ...hidden });
    space.git('init', '-q');
    space.git('add', '-f', 'src/out/x.js');
    space.commit();
    await space.reviewed();
    const gaps = await gapsIn(space, { covers: ['.'], authorization: space.authorization });
    assert.deepEqual(gaps.match(/^\S+/gm), ['src/latin.js', 'src/nul.js', 'src/out/x.js']);
    await space.reviewed({ paths: ['src', 'src/out/x.js'] });
    assert.deepEqual((await gapsIn(space, src)).match(/^\S+/gm), ['src/latin.js', 'src/nul.js']);
  });

  test('code is not hidden by a name that starts with a dot, unless it is excluded', needs('git'), async (t) => {
    const space = await project(t, { ...files, 'src/.gitkeep': '' });
    space.git('init', '-q');
    space.commit();
    space.write('src/.lib/run.js', 'run()');
    space.write('src/a.ts', "import './.lib/run.js';");
    space.commit();
    const { authorization } = space;
    const excusing = { ...authorization, disclosure: { ...authorization.disclosure, exclude: ['.lib'] } };
    for (const [reviewing, asserting] of [
      [{}, src],
      [{ diff: { base: 'HEAD~1' } }, { diff: 'HEAD~1' }],
    ]) {
      await space.reviewed(reviewing);
      assert.match(await gapsIn(space, { ...asserting, authorization }), /^src\/.lib\/run.js was not reviewed.+$/);
      await space.reviewed({ ...reviewing, authorization: excusing });
      assert.equal(await gapsIn(space, { ...asserting, authorization: excusing }), '');
    }
  });

  test('a source-config run does not pass for a review of the code', async (t) => {
    const space = await project(t, { ...files, 'empty.json': '{}' });
    const empty = join(space.dir, 'empty.json');
    await space.reviewed({ config: empty, schema: empty }, sourceConfig);
    assert.match(await gapsIn(space, { ...src, authorization: space.authorization }), /judged a configuration/);
    assert.equal(await gapsIn(space, { ...src, filter: { kind: ['source-config'] } }), '');
  });

  test('--diff notices a later rename or mode, which leave the paths and hashes alike', needs('git'), async (t) => {
    const space = await project(t, files);
    space.git('init', '-q');
    space.commit();
    space.git('tag', 'base');
    space.write('src/copy.ts', files['src/a.ts']);
    space.write('src/b.ts', 'edited');
    space.commit();
    const change = { diff: 'base' };
    await space.reviewed({ diff: { base: 'base' } });
    space.git('commit', '--amend', '-qm', 'reworded');
    assert.equal(await gapsIn(space, change), '');
    assert.equal(await gapsIn(space, { ...change, covers: ['src/b.ts'] }), '');
    assert.match(await gapsIn(space, { ...change, covers: ['src/b.ts', 'scr'] }), /^scr is neither/);

    space.git('rm', '-q', 'src/a.ts');
    space.commit();
    for (const covers of [undefined, ['src/copy.ts']])
      assert.match(await gapsIn(space, { ...change, covers }), /^src\/copy.ts \(renamed from src\/a.ts\)/);
    await space.reviewed({ diff: { base: 'base' } });
    space.git('commit', '--amend', '-qm', 'reworded');
    assert.equal(await gapsIn(space, { ...change, covers: ['src/a.ts', 'src/b.ts'] }), '');
    space.write('src/a.ts', files['src/a.ts']);
    space.commit();
    assert.match(await gapsIn(space, change), /undone since/);

    chmodSync(join(space.dir, 'src/b.ts'), 0o755);
    space.git('update-index', '--chmod=+x', 'src/b.ts');
    space.commit();
    assert.match(await gapsIn(space, change), /^src\/b.ts \(modified, mode/);
  });

  test('--diff holds for exactly the reviewed change', needs('git'), async (t) => {
    const space = await project(t, files);
    space.git('init', '-q');
    space.commit();
    space.git('tag', 'base');
    space.write('src/a.ts', 'export const a = 3;\n');
    space.git('rm', '-q', 'src/b.ts');
    space.commit();
    const change = { diff: 'base' };
    await space.reviewed();
    assert.match(await gapsIn(space, change), /saw files, not a change/);
    await space.reviewed({ diff: { base: 'base' }, paths: ['src/a.ts'] });
    assert.equal(await gapsIn(space, change), 'src/b.ts was not reviewed');
    await space.reviewed({ diff: { base: 'base' } });
    assert.equal((await space.run(['assert', 'latest', '--diff', 'base'])).code, 0);
    assert.match(await gapsIn(space, src), /saw only a change/);

    space.write('src/a.ts', 'export const a = 4;\n');
    assert.match(await gapsIn(space, change), /^src\/a.ts has changes that are not committed/);
    space.commit();
    assert.equal(await gapsIn(space, change), 'src/a.ts has changed since it was reviewed');
    await space.reviewed({ diff: { base: 'HEAD~1' } });
    assert.match(await gapsIn(space, change), /^It reviewed a change from \w+, not from /);
  });
});
