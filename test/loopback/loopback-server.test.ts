import assert from 'node:assert/strict';
import { test } from 'node:test';
import { foreignHeader, parseListen, serveFetch } from '../../src/loopback-server.ts';

test('--listen takes a literal loopback address, or a port alone', () => {
  for (const text of ['127.0.0.1:4100', 'http://127.0.0.1:4100/', ':4100', '4100'])
    assert.deepEqual(parseListen(text), { host: '127.0.0.1', port: 4100 });
  assert.deepEqual(parseListen('[::1]:0'), { host: '[::1]', port: 0 });
  for (const text of ['0.0.0.0:4100', 'localhost:4100', '[::]:4100', '192.0.2.1:4100'])
    assert.throws(() => parseListen(text), { code: 'invalid-input', message: /Listen on 127\.0\.0\.1:4100/ });
  for (const text of ['', '127.0.0.1', '127.0.0.1:65536'])
    assert.throws(() => parseListen(text), { code: 'invalid-input', message: /expected 127\.0\.0\.1:PORT/ });
});

test('a Host must be loopback, and an Origin must be the server itself', () => {
  for (const [expected, host, origin] of [
    [undefined, '127.0.0.1:4100'],
    [undefined, 'LocalHost:4100'],
    [undefined, '[::1]:4100', 'http://[::1]:4100'],
    ['Host', undefined],
    ['Host', 'site.example:4100', 'http://site.example:4100'],
    ['Host', '127.0.0.1.site.example'],
    ['Origin', '127.0.0.1:4100', 'http://site.example'],
    ['Origin', '127.0.0.1:4100', 'http://127.0.0.1:4101'],
    ['Origin', '127.0.0.1:4100', 'null'],
  ]) {
    assert.equal(foreignHeader({ host, origin }), expected, `${host} ${origin}`);
  }
});

test('a foreign request never reaches the handler, and a taken port is a clear error', async (t) => {
  let calls = 0;
  const { url, close } = await serveFetch('127.0.0.1:0', () => new Response(`call ${++calls}`));
  t.after(close);
  assert.equal((await fetch(url, { headers: { origin: 'http://site.example' } })).status, 403);
  assert.equal(await (await fetch(url)).text(), 'call 1');
  await assert.rejects(
    serveFetch(url, () => new Response()),
    { code: 'invalid-input', message: /another port/ },
  );
});
