import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openForReading } from '../../src/ledger/ledger-reader.ts';
import { readReceipt } from '../../src/ledger/load-run.ts';
import { SCRIPTED_TAG as model, startScriptedDaemon } from '../../src/ollama/scripted-daemon.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { gatewayProcess, poster } from '../support/gateway.ts';

const CALLS = 10_000;

test('64 clients making 10,000 calls leave exactly 10,000 receipts, and the ledger verifies', async (t) => {
  const daemon = await startScriptedDaemon({ answer: 'one two' });
  const gateway = await gatewayProcess(daemon.url);
  const post = poster(gateway.url);
  t.after(() => gateway.stop().then(daemon.close));

  const named = [];
  let next = 0;
  const client = async () => {
    for (let call = next++; call < CALLS; call = next++) {
      const path = call % 4 < 2 ? '/api/chat' : '/v1/chat/completions';
      const { status, run } = await post(path, {
        model,
        messages: [{ role: 'user', content: `${call}` }],
        stream: call % 2 === 0,
      });
      assert.equal(status, 200);
      named.push(run);
    }
  };
  await Promise.all(Array.from({ length: 64 }, client));
  await gateway.stop();

  const ledger = await openForReading({ location: gateway.ledger, home: gateway.home });
  t.after(() => ledger.close());
  const rows = await ledger.runRows({ limit: 2 * CALLS });
  assert.deepEqual(
    rows.map(({ run, outcome }) => `${run} ${outcome}`).sort(),
    named.map((run) => `${run} completed`).sort(),
  );
  assert.equal(rows.length, CALLS);
  for (const run of named) assert.equal((await readReceipt(ledger, run)).final, true);

  const hashes = [];
  for await (const { type, data } of ledger.readAll()) if (type === 'attempt.started@1') hashes.push(data.sha256);
  assert.deepEqual(
    hashes.sort(),
    daemon
      .inferences()
      .map(({ body }) => sha256(body))
      .sort(),
  );
  const { ok, problems } = (await gateway.run(['verify', '--json'])).json();
  assert.deepEqual([ok, problems], [true, []]);
});
