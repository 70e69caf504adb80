import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { connectMcp } from '../../src/harness/mcp-connection.ts';
import { agentOf, policies } from '../../src/harness/policies.ts';
import { serveTask } from '../../src/harness/serve-task.ts';
import { workload } from '../../src/workload/workload.ts';
import { launcher, workspace } from '../support/cli.ts';
import { LARGEST_SEED, on, taskAuthorization, taskLedger } from '../support/tasks.ts';

const space = (authorization = taskAuthorization()) => workspace({ 'auth.json': JSON.stringify(authorization) });
const serve = (task, ...more) => ['task', 'serve', '--auth', 'auth.json', '--task', task, ...more];

const hello = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
const call = (name, given) => ['tools/call', { name, arguments: given }];
const lines = (requests) =>
  [['initialize', hello], ...requests].map(
    ([method, params], id) => `${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`,
  );

/** Speaks the protocol by hand, so that every byte of the server is seen. */
async function converse({ start }, args, requests, leave = (child) => child.stdin.end()) {
  const { child, seen, done } = start(args);
  for (const [id, line] of lines(requests).entries()) {
    child.stdin.write(line);
    while (seen.stdout.split('\n').length <= id + 1) {
      await Promise.race([once(child.stdout, 'data'), done]);
      assert.equal(child.exitCode ?? child.signalCode, null, seen.stderr);
    }
  }
  leave(child);
  const { code, signal, stdout, stderr } = await done;
  return { code, signal, stdout, stderr };
}

for (const mode of ['legacy', 'auto']) {
  test(`the official client completes an episode over stdio (${mode} negotiation)`, async () => {
    const { dir, home, run } = space();
    const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
    const server = { command: process.execPath, args: [launcher, ...serve('end-task')], cwd: dir };
    await client.connect(new StdioClientTransport({ ...server, env: { VOUCHLOG_HOME: home } }));
    try {
      const { tools } = await client.listTools();
      assert.deepEqual(
        tools.map(({ name }) => name),
        ['observe', 'click'],
      );
      const use = async (name, given) => (await client.callTool({ name, arguments: given })).structuredContent;
      await agentOf(policies.reference)({ observe: () => use('observe', {}), click: (action) => use('click', action) });
    } finally {
      await client.close();
    }
    const { outcome, final, oracle, task } = (await run(['receipt', 'latest'])).json();
    assert.deepEqual([outcome, final, oracle.stateCorrect, task.agent], ['passed', true, true, 'mcp']);
    assert.ok(BigInt(task.seed) > 2n ** 64n);
    const { ok, runs } = (await run(['verify', '--json'])).json();
    assert.deepEqual([ok, runs], [true, 1]);
  });
}

/** All that the agent sees of a session in which it clicks these names, and tries what it should not. */
async function sessionWith(task, names) {
  const place = space();
  let scene = workload(task, LARGEST_SEED);
  const requests = [['tools/list', {}], call('observe', {})];
  for (const name of names) {
    const click = on(scene.frame, name);
    scene = scene.click(click.control);
    requests.push(call('click', click), call('click', click), call('observe', {}), call('click', { verdict: true }));
  }
  requests.push(call('click', { frame: scene.frame.id, control: 'c1' }), call('verdict', {}), ['resources/list', {}]);
  const seen = await converse(place, serve(task, '--seed', LARGEST_SEED), requests);
  return { seen, last: scene.frame.id, outcome: (await place.run(['receipt', 'latest'])).json().outcome };
}

const forks = [
  ['threshold', ['Hold'], ['Approve'], ['The batch was approved.', 'The batch is on hold.']],
  [
    'file-conflict',
    ['Replace the file in the destination', 'Skip this file', 'Keep both files'],
    ['Keep both files', 'Skip this file', 'Keep both files'],
    ['Kept both', 'Replaced'],
  ],
];
for (const [task, right, wrong, [wrongText, rightText]] of forks) {
  test(`${task}: right and wrong clicks differ only by the visible change of state`, async () => {
    const [good, bad] = await Promise.all([sessionWith(task, right), sessionWith(task, wrong)]);
    assert.deepEqual([good.outcome, bad.outcome, good.seen.code], ['passed', 'failed', 0]);
    const masked = ({ seen, last }) => ({
      ...seen,
      stdout: seen.stdout.replaceAll(last, 'LAST').replaceAll(wrongText, rightText),
    });
    assert.deepEqual(masked(bad), masked(good));
    assert.ok(!JSON.stringify(good.seen).includes(LARGEST_SEED));
    assert.doesNotMatch(JSON.stringify(good.seen), /seed|oracle|passed|correct/i);
  });
}

test('calls that the SDK would turn away are recorded and answered, even when the input ends at once', async (t) => {
  const { ledger, load } = await taskLedger(t);
  const click = on(workload('threshold', '0').frame, 'Hold');
  const requests = [
    call('click', { ...click, extra: 1 }),
    call('click', 'text'),
    ['tools/call', {}],
    call('observe', { all: true }),
    call('solve', {}),
    call('click', click),
  ];
  const input = new PassThrough().end(`not JSON\n${lines(requests).join('')}`);
  const options = { authorization: taskAuthorization(), task: 'threshold', seed: 0 };
  const output = new PassThrough();
  const answers = text(output);
  const { outcome } = await serveTask(ledger, { ...options, input, output });
  output.end();
  const answered = (await answers)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).id);
  assert.deepEqual(answered.sort(), [0, 1, 2, 3, 4, 5, 6]);
  const causes = (await load()).state.episode.actions.map(({ cause }) => cause ?? 'accepted');
  assert.deepEqual([outcome, causes], ['passed', [...Array(5).fill('malformed'), 'accepted']]);
});

test('a probe is no episode, even if the server stalls before it reads', async (t) => {
  const listener = createServer().listen(0, '127.0.0.1');
  t.after(() => listener.close());
  await once(listener, 'listening');
  const client = connect(listener.address().port, '127.0.0.1');
  const [[socket]] = await Promise.all([once(listener, 'connection'), once(client, 'connect')]);
  t.after(() => socket.destroy());
  // From here the timers come round before the next read.
  await nextTurn();
  client.end(`${JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'server/discover' })}\n`);
  const connection = connectMcp(socket, new PassThrough().resume());
  t.after(connection.close);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
  assert.equal(await connection.onlyProbed, true);
});

test('a client that leaves, or ends the server, is scored', { skip: process.platform === 'win32' }, async () => {
  for (const leave of [(child) => child.stdin.end(), (child) => child.kill('SIGTERM')]) {
    const place = space();
    const { code, stderr } = await converse(place, serve('settings'), [call('observe', {})], leave);
    const { outcome, final } = (await place.run(['receipt', 'latest'])).json();
    assert.deepEqual([code, stderr, outcome, final], [0, '', 'failed', true]);
  }
});

test('a refused server exits 3 without waiting for a client', async () => {
  const { code, stdout, stderr } = await space(taskAuthorization({ names: ['threshold'] })).start(serve('settings'))
    .done;
  assert.deepEqual([code, stdout], [3, '']);
  assert.match(stderr, /task-not-approved/);
});
