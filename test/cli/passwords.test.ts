import assert from 'node:assert/strict';
import { test } from 'node:test';
import { workspace } from '../support/cli.ts';

test('a URL that is given in the wrong place is quoted without its password', async () => {
  const { run } = workspace();
  for (const args of [
    ['verify', '--ledgr=postgres://u:hush@127.0.0.1/audit'],
    ['verify', '--bundle', 'postgres://u:hu@sh@127.0.0.1/audit'],
    ['verify', '--bundle', 'postgresql://127.0.0.1/audit?password=hush'],
  ]) {
    const { code, stderr } = await run(args);
    assert.equal(code, 2);
    assert.match(stderr, /\*\*\*/);
    assert.doesNotMatch(stderr, /hu@?sh/);
  }
});
