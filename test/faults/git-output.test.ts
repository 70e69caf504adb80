import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { Git } from '../../src/review/evidence/git.ts';
import { repository } from '../review/support.ts';
import { workspace } from '../support/cli.ts';
import { needs } from '../support/needs.ts';
import { draws } from './support.ts';

/** Pieces of what git itself prints around a name or a blob. */
const piece = fc.constantFrom(
  ':100644 100644 ',
  'R100',
  'M',
  ' missing',
  '12',
  '\n',
  '\t',
  ' ',
  '"',
  '\\',
  '-',
  '?? ',
  'é',
  '😀',
);
const text = fc.array(piece, { minLength: 1, maxLength: 5 }).map((pieces) => pieces.join(''));
const file = fc.record({ name: text, content: text, fate: fc.constantFrom('added', 'changed', 'renamed', 'deleted') });

test("no name or content is taken for a part of git's output", needs('git'), async () => {
  for (const files of draws(
    fc.uniqueArray(file, { selector: ({ name }) => name, minLength: 20, maxLength: 30 }),
    2,
    60,
  )) {
    const { dir, write } = workspace();
    const { commit } = repository(dir);
    const contentOf = (index: number) => `${files[index].content}\0${String(index).repeat(200)}`;
    for (const [index, { name, fate }] of files.entries()) if (fate !== 'added') write(name, contentOf(index));
    const base = commit();
    const expected = files.map(({ name, content, fate }, index) => {
      const after = {
        added: [name, `${index}${content}`],
        changed: [name, content],
        renamed: [`${name}~`, contentOf(index)],
      }[fate];
      if (fate !== 'added') rmSync(join(dir, name));
      if (after) write(...after);
      return [fate === 'added' ? undefined : [name, contentOf(index)], after];
    });
    const git = new Git(dir);
    const touched = new Set(expected.flat().flatMap((side) => side?.[0] ?? []));
    assert.deepEqual(new Set(await git.uncommitted()), touched);

    const changes = await git.changes(base, commit());
    const blobs = await git.blobs(
      changes.flatMap(({ before, after }) => [before?.object ?? [], after?.object ?? []].flat()),
    );
    const found = changes.map(({ before, after }) =>
      [before, after].map((side) => side && [side.path, String(blobs.get(side.object))]),
    );
    assert.deepEqual(new Set(found), new Set(expected));
  }
});
