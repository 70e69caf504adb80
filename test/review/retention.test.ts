import assert from 'node:assert/strict';
import { dirname } from 'node:path';
import { test } from 'node:test';
import { authorizationFor } from '../support/runs.ts';
import { answer, bigFiles, filesHolding, finding, scene, until } from './support.ts';

const MARKER = 'MARKER_7f3a9c';
/** A phrase of the built-in prompt. */
const PROMPT = 'evidence to judge';
const files = { ...bigFiles(2), 'src/f00.ts': `// ${MARKER} in evidence\n`.padEnd(4000, 'x') };

const replies = {
  passed: (call) => call.say(answer('pass', [], MARKER)),
  failed: (call) => call.say(answer('fail', [finding('src/f00.ts', 'blocking', MARKER)])),
  'cites the marker': (call) => call.say(answer('fail', [finding(MARKER)])),
  'has it as a key': (call) => call.say(`{"${MARKER}":1,"${MARKER}":2}`),
  'has it as a reason': (call) => call.say('', { done_reason: MARKER }),
  'is an error': (call) => call.json({ error: MARKER }, 500),
  'is an error under 200': (call) => call.json({ error: MARKER }),
};

async function reviewEveryWay(s) {
  for (const [name, reply] of Object.entries(replies)) {
    s.daemon.hooks['/api/chat'] = reply;
    const { code, stderr } = await s.cli('src/f00.ts');
    assert.equal(code, { passed: 0, failed: 1 }[name] ?? 3);
    if (name === 'is an error') assert.ok(stderr.includes(MARKER), "the user still sees the daemon's words");
  }
}

test('with retain: hashes, no evidence, prompt, prose or error text is in any byte of the ledger', async (t) => {
  const s = await scene(t, { files });
  // While that process holds the ledger open, the others cannot fold the WAL away, so it is searched too.
  s.daemon.hooks['/api/chat'] = () => {};
  const holder = s.start(['review', ...s.flags, 'src']);
  await until(() => s.daemon.inferences().length === 1);
  await reviewEveryWay(s);
  s.daemon.hooks['/api/tags'] = (call) => call.json({ error: MARKER }, 500);
  assert.equal((await s.cli('src')).code, 3);
  s.write('auth.json', `{"${MARKER}": "${MARKER}"}`);
  assert.equal((await s.cli('src')).code, 3);
  holder.child.kill('SIGKILL');
  await holder.done;

  assert.ok(filesHolding(dirname(s.ledger), 'src/f00.ts').includes('ledger.db-wal'));
  for (const text of [MARKER, PROMPT])
    assert.deepEqual([...filesHolding(dirname(s.ledger), text), ...filesHolding(s.home, text)], []);
});

test('with retain: content, erase removes every byte of it, and the records stand', async (t) => {
  const s = await scene(t, { files, auth: { disclosure: { retain: 'content' } } });
  // Another process keeps the ledger open throughout, so the WAL outlives each command.
  s.write('idle.json', JSON.stringify(authorizationFor({ lifecycle: { requestSeconds: 900 } })));
  s.daemon.hooks['/api/chat'] = () => {};
  const holder = s.start(['review', ...s.flags, '--auth', 'idle.json', 'src']);
  t.after(() => holder.child.kill('SIGKILL'));
  await until(() => s.daemon.inferences().length === 1);
  await reviewEveryWay(s);
  s.daemon.hooks['/api/chat'] = undefined;
  const receipt = (await s.cli('--json', '--label', 'keep=yes', 'src')).json();
  const holding = (text) => filesHolding(dirname(s.ledger), text).length > 0;
  const erase = (...args) =>
    s.run(['erase', '--reason', 'Retention period over', '--by', 'records', '--json', ...args]);

  assert.equal((await erase()).code, 2, 'everything is never the default');
  assert.equal((await erase('--outcome', 'refused,failed')).json().length, 6);
  assert.deepEqual([MARKER, PROMPT].map(holding), [true, true], 'other runs keep their own copy');
  assert.equal((await erase(receipt.run)).json()[0].items, 6);
  assert.equal((await erase('--kind', 'review')).json().length, 1);
  assert.deepEqual([MARKER, PROMPT].map(holding), [false, false]);
  assert.deepEqual((await erase('--kind', 'review')).json(), []);

  assert.deepEqual((await s.run(['receipt', receipt.run, '--json'])).json(), receipt);
  assert.equal((await s.run(['verify'])).code, 0);
  const replayed = await s.run(['replay', receipt.run]);
  assert.equal(replayed.code, 0);
  assert.match(replayed.stdout, /No request was rebuilt/);
  assert.match(replayed.stdout, /Content was erased on .* by records/);
  assert.match((await s.run(['show', receipt.run])).stdout, /erased.*by records: Retention period over/);
});
