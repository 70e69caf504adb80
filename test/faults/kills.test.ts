import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { readReceipt } from '../../src/ledger/load-run.ts';
import { workspace } from '../support/cli.ts';
import { assertEnded, assertSound, draws, reading } from './support.ts';

const WRITERS = 4;
const ROUNDS_A_LEDGER = 5;

/** A kill follows a number of acknowledgements, not a time, so it falls in the same work on a slow machine. */
const kill = fc.record({ first: fc.nat(100), after: fc.oneof(fc.constant(0), fc.nat(40)), delayMs: fc.nat(30) });

async function killedWriter({ ledger, home }, name: string, { first, after, delayMs }) {
  const child = spawn(process.execPath, [join(import.meta.dirname, 'busy-writer.mjs'), ledger, name, String(first)], {
    env: { ...process.env, VOUCHLOG_HOME: home },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const closed = once(child, 'close');
  const said = [];
  for await (const line of createInterface(child.stdout))
    if (said.push(JSON.parse(line)) === after + 1) sleep(delayMs).then(() => child.kill('SIGKILL'));
  assert.deepEqual(await closed, [null, 'SIGKILL'], 'a writer failed by itself');
  return said.slice(1);
}

async function assertKept(ledger, acknowledged) {
  const calls = new Map<string, number[]>();
  for await (const { type, seq, data } of ledger.readAll())
    if (type === 'counted') calls.set(data.call, [...(calls.get(data.call) ?? []), seq]);
  for (const [call, seqs] of calls) assert.deepEqual(seqs, [seqs[0], seqs[0] + 1, seqs[0] + 2], `${call} is not whole`);
  const keys = (await ledger.view()).control.keys.map(({ text }) => text);
  for (const { call, seq, run, key } of acknowledged) {
    if (call) assert.equal(calls.get(call)?.at(-1), seq);
    if (run) assert.equal((await readReceipt(ledger, run)).outcome, 'passed');
    if (key) assert.ok(keys.includes(key));
  }
}

test('writers killed while they create, append, run tasks, rotate keys or close lose nothing acknowledged', async (t) => {
  const plans = draws(fc.array(kill, { minLength: WRITERS, maxLength: WRITERS }), 4, 250);
  let space;
  let acknowledged;
  let total = 0;
  for (const [round, plan] of plans.entries()) {
    if (round % ROUNDS_A_LEDGER === 0) [space, acknowledged] = [workspace(), []];
    const said = await Promise.all(plan.map((kill, index) => killedWriter(space, `${round}.${index}`, kill)));
    total += said.flat().length;
    if (acknowledged.push(...said.flat()) === 0) continue;
    await assertSound(space);
    await reading(space, (ledger) => assertKept(ledger, acknowledged));
  }
  assert.ok(total > plans.length);
  t.diagnostic(`${plans.length * WRITERS} kills, ${total} acknowledged writes`);
});

test('commands that create one ledger at once end with one ledger and one key', async () => {
  for (const count of draws(fc.integer({ min: 4, max: 8 }), 1, 15)) {
    const space = workspace();
    const appends = Array.from({ length: count }, () => space.start(['append', '--stream', 'first']));
    // Each waits for the end of its input, which lines them up.
    await sleep(1500);
    for (const { child } of appends) child.stdin.end('{"type":"arrived","data":null}');
    for (const { done } of appends) assertEnded(await done, 0);
    await assertSound(space);
    assert.equal((await reading(space, (ledger) => ledger.readStream('first'))).length, count);
    for (const folder of ['keys', 'trusted']) assert.equal(readdirSync(join(space.home, folder)).length, 1);
  }
});
