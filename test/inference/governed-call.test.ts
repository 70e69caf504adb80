import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { governedCall } from '../../src/inference/governed-call.ts';
import { Journal } from '../../src/inference/journal.ts';
import { evidenceListed, requestsPlanned } from '../../src/inference/plan-facts.ts';
import { prepareRequest } from '../../src/inference/prepare-request.ts';
import { reachDaemon } from '../../src/inference/reach-daemon.ts';
import { openForRecording } from '../../src/ledger/ledger.ts';
import { readReceipt } from '../../src/ledger/load-run.ts';
import { startScriptedDaemon } from '../../src/ollama/scripted-daemon.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { parseAuthorization } from '../../src/run/parse-authorization.ts';
import { tempDir } from '../support/cli.ts';
import { authorizationFor, reviewFacts } from '../support/runs.ts';

async function setUp(t, changes = {}) {
  const scripted = await startScriptedDaemon();
  const ledger = await openForRecording({ location: join(tempDir(), 'ledger.db') });
  const daemon = reachDaemon(scripted.url);
  t.after(async () => {
    daemon.close();
    await Promise.all([scripted.close(), ledger.close()]);
  });
  const authorization = parseAuthorization(authorizationFor(changes));
  const fields = { stream: false, truncate: true, model: 'other:v1' };
  const request = prepareRequest(authorization.document, { route: '/api/chat', fields, options: { num_gpu: 9 } });
  const entries = [
    ...requestsPlanned([request], false),
    { type: 'call.bound@1', data: { route: '/api/chat', stream: false, dropped: [] } },
  ];
  const call = async (recorder = ledger) => {
    const journal = await Journal.open(recorder, { kind: 'gateway', authorization, entries });
    await journal.conduct(() => governedCall(journal, daemon, { request, read: () => ({ value: null }) }));
    return readReceipt(ledger, journal.run);
  };
  return { scripted, ledger, authorization, call };
}

test('the governed fields win, and the attempt is durable before its bytes arrive', async (t) => {
  const { scripted, ledger, call } = await setUp(t);
  let onArrival;
  scripted.hooks['/api/chat'] = async ({ proceed }) => {
    onArrival = await readReceipt(ledger, 'latest');
    proceed();
  };
  assert.equal((await call()).outcome, 'completed');
  const [{ body }] = scripted.inferences();
  assert.deepEqual(onArrival.requests, [{ sha256: sha256(body), attempts: 1, serverCompletion: 'unconfirmed' }]);
  assert.deepEqual(JSON.parse(body), {
    model: 'scripted:v1:local',
    options: { num_ctx: 8192, num_gpu: 0, num_predict: 256, num_thread: 1 },
    shift: false,
    stream: false,
    truncate: false,
  });
});

test('nothing is sent when the ledger cannot record the attempt', async (t) => {
  const { scripted, ledger, call } = await setUp(t);
  scripted.hooks['/api/show'] = async ({ proceed }) => {
    await ledger.close();
    proceed();
  };
  await assert.rejects(call(), { code: 'ledger-unavailable' });
  assert.equal(scripted.inferences().length, 0);
});

test('a revocation between the preflight and the attempt stops the attempt', async (t) => {
  const { scripted, ledger, authorization, call } = await setUp(t);
  scripted.hooks['/api/show'] = async ({ proceed }) => {
    await ledger.revoke(authorization.id, { reason: 'withdrawn' });
    proceed();
  };
  assert.equal((await call()).refusal.code, 'authorization-revoked');
  assert.equal(scripted.inferences().length, 0);
});

test('the deadline covers the pauses between retries, and a preflight that hangs', async (t) => {
  const { scripted, call } = await setUp(t, { lifecycle: { requestSeconds: 0.5, maxRetries: 50 } });
  scripted.hooks['/api/chat'] = ({ json }) => json({ error: 'busy' }, 503);
  assert.equal((await call()).refusal.code, 'deadline-exceeded');
  scripted.hooks['/api/tags'] = () => {};
  const { refusal, requests } = await call();
  assert.deepEqual(
    [refusal.code, refusal.stage, requests[0].serverCompletion],
    ['deadline-exceeded', 'preflight', 'not-sent'],
  );
});

test('a deadline does not hide another model that was seen before it', async (t) => {
  const { scripted, call } = await setUp(t, { lifecycle: { requestSeconds: 2 } });
  const other = sha256('other');
  scripted.hooks['/api/chat'] = ({ proceed }) => {
    scripted.hooks['/api/ps'] = () => {};
    proceed();
    scripted.models[0].digest = other;
  };
  const during = await call();
  assert.deepEqual([during.refusal.code, during.model.after.digest], ['identity-changed', other]);
  const before = await call();
  assert.deepEqual([before.refusal.code, before.model.before.digest], ['identity-mismatch', other]);
});

test('a repeated transaction records each fact once', async (t) => {
  const { ledger, call } = await setUp(t);
  const repeating = {
    record: (stream, version, decide) =>
      ledger.record(stream, version, (moment) => {
        decide(moment);
        return decide(moment);
      }),
  };
  const { outcome, requests } = await call(repeating);
  assert.deepEqual([outcome, requests[0].attempts], ['completed', 1]);
});

test('a manifest too long for one leaf comes back whole', async (t) => {
  const { ledger, authorization } = await setUp(t);
  const files = Array.from({ length: 3000 }, (_, n) => ({ path: `src/ü/${n}.ts`, sha256: sha256(`${n}`), bytes: n }));
  const entries = [...evidenceListed(files, { binary: 2 }), ...reviewFacts().plan.slice(1)];
  const { run } = await Journal.open(ledger, { kind: 'review', authorization, entries });
  const { evidence } = await readReceipt(ledger, run);
  assert.deepEqual([evidence.files, evidence.omitted], [files, { binary: 2 }]);
});
