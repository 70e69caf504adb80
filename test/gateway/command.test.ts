import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { ApprovalWatch } from '../../src/gateway/approval-watch.ts';
import { openForReading } from '../../src/ledger/ledger-reader.ts';
import { readReceipt } from '../../src/ledger/load-run.ts';
import { SCRIPTED_TAG as model, startScriptedDaemon } from '../../src/ollama/scripted-daemon.ts';
import { workspace } from '../support/cli.ts';
import { gatewayProcess, messages, until } from '../support/gateway.ts';
import { authorizationFor } from '../support/runs.ts';

const posix = { skip: process.platform === 'win32' && 'Windows has no such signal' };

async function started(t, approved = authorizationFor(), args = []) {
  const daemon = await startScriptedDaemon({ answer: 'hello' });
  const gateway = await gatewayProcess(daemon.url, [approved], args);
  t.after(() => gateway.stop().then(daemon.close));
  const latest = async () => {
    const ledger = await openForReading({ location: gateway.ledger, home: gateway.home });
    return readReceipt(ledger, 'latest').finally(() => ledger.close());
  };
  /** Starts a call that the daemon holds until it is told to proceed. */
  const heldCall = async () => {
    const arrived = new Promise((resolve) => {
      daemon.hooks['/api/chat'] = resolve;
    });
    const answer = gateway.ollama.chat({ model, messages }).catch((error) => error);
    return { answer, upstream: await arrived };
  };
  const signal = (name, said) => gateway.child.kill(name) && until(() => said.test(gateway.seen.stderr));
  return { ...gateway, daemon, latest, heldCall, signal };
}

test('SIGTERM drains: the call under way is answered and recorded, and no new one is taken', posix, async (t) => {
  const { url, heldCall, signal, done, latest } = await started(t, authorizationFor(), ['--label', 'app=support']);
  const { answer, upstream } = await heldCall();
  await signal('SIGTERM', /Stopping/);
  await until(() =>
    fetch(url).then(
      ({ ok }) => !ok,
      () => true,
    ),
  );
  upstream.proceed();
  assert.equal((await answer).message.content, 'hello');
  assert.equal((await done).code, 0);
  const { outcome, labels } = await latest();
  assert.deepEqual([outcome, labels], ['completed', { app: 'support' }]);
});

test('a second signal cuts the call off, and that is recorded', posix, async (t) => {
  const { heldCall, signal, stop, latest } = await started(t);
  const { answer } = await heldCall();
  await signal('SIGINT', /Stopping/);
  assert.equal((await stop()).code, 0);
  assert.ok((await answer) instanceof Error);
  const { final, requests } = await latest();
  assert.deepEqual([final, requests[0].serverCompletion], [true, 'unconfirmed']);
});

test('a gateway that is killed has already recorded its attempt', async (t) => {
  const { heldCall, child, done, latest } = await started(t);
  await heldCall();
  child.kill('SIGKILL');
  await done;
  const { outcome, requests } = await latest();
  assert.deepEqual([outcome, requests[0].attempts, requests[0].serverCompletion], ['incomplete', 1, 'unconfirmed']);
});

test('SIGHUP reloads the approvals, and a broken file changes nothing', posix, async (t) => {
  const { ollama, seen, write, signal, latest } = await started(
    t,
    authorizationFor({ expiresAt: '2020-01-01T00:00:00Z' }),
  );
  await until(() => /scripted:v1: the approval has expired/.test(seen.stderr));
  await assert.rejects(ollama.chat({ model, messages }), { message: /^authorization-expired/ });

  const expiresAt = new Date(Date.now() + 30 * 60_000).toISOString();
  write('auth-0.json', JSON.stringify(authorizationFor({ approvedBy: 'platform', expiresAt })));
  await signal('SIGHUP', /expires within an hour.*Reloaded/s);
  write('auth-0.json', '{');
  await signal('SIGHUP', /Not reloaded.*auth-0\.json/);
  await ollama.chat({ model, messages });
  assert.equal((await latest()).authorization.approvedBy, 'platform');
});

test('each step towards an expiry is announced once', () => {
  const watch = new ApprovalWatch();
  const document = authorizationFor();
  const hoursBefore = (hours) => watch.newWarnings([{ document }], Date.parse(document.expiresAt) - hours * 3_600_000);
  const said = [200, 168, 100, 24, 2, 1, 0, -1].map(
    (hours) => /a week|a day|an hour|expired/.exec(hoursBefore(hours))?.[0],
  );
  assert.deepEqual(said, [undefined, 'a week', undefined, 'a day', undefined, 'an hour', 'expired', undefined]);
});

test('wrong usage is exit 2 with its cause, and creates no ledger', async (t) => {
  const daemon = await startScriptedDaemon();
  t.after(daemon.close);
  const json = JSON.stringify(authorizationFor());
  const { run, ledger } = workspace({
    'a.json': json,
    'b.json': json,
    'bad.json': json.replace('"threads":1', '"threads":true'),
  });
  for (const [cause, ...args] of [
    [/b\.json: scripted:v1 already has/, '--auth', 'b.json'],
    [/bad\.json: .*execution\.threads/, '--auth', 'bad.json'],
    [/Cannot read the authorization absent\.json/, '--auth', 'absent.json'],
    [/Listen on 127\.0\.0\.1:0/, '--listen', 'localhost:0'],
    [/cannot both be at/, '--listen', daemon.url],
  ]) {
    const { code, stderr } = await run([
      'gateway',
      '--auth',
      'a.json',
      '--listen',
      '0',
      '--endpoint',
      daemon.url,
      ...args,
    ]);
    assert.equal(code, 2);
    assert.match(stderr, cause);
  }
  assert.equal(existsSync(ledger), false);
});
