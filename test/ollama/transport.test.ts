import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { networkInterfaces } from 'node:os';
import { test } from 'node:test';
import { setTimeout as sleep, setImmediate as turn } from 'node:timers/promises';
import fc from 'fast-check';
import { Transport } from '../../src/ollama/transport.ts';
import { until } from '../support/gateway.ts';

const { signal } = new AbortController();
const sized = (body, head = 'HTTP/1.1 200 OK') => `${head}\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
const CHUNKED = 'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n';

/** A listener that answers each request with whatever bytes `reply` writes. */
async function wired(t, address = '127.0.0.1') {
  const wire = { reply: (socket) => socket.write(sized('good')), sockets: [] };
  const server = createServer({ noDelay: true }, (socket) => {
    wire.sockets.push(socket);
    socket.on('error', () => {}).on('data', (bytes) => /^(GET|POST) /.test(bytes) && wire.reply(socket));
  });
  await once(server.listen(0, address.replace(/[[\]]/g, '')), 'listening');
  const transport = new Transport(new URL(`http://${address}:${server.address().port}`));
  t.after(() => {
    transport.close();
    for (const socket of wire.sockets) socket.destroy();
    server.close();
  });
  const ask = async (reply) => {
    wire.reply = reply;
    const { status, body, cause } = await transport.ask('/api/tags', undefined, signal);
    return cause ?? `${status} ${body}`;
  };
  return { wire, transport, ask };
}

test('a reply is the same however it is framed and wherever its bytes are split', async (t) => {
  const { wire, transport } = await wired(t);
  const framings = {
    sized: (pieces) => sized(pieces.join('')),
    hinted: (pieces) => `HTTP/1.1 103 Early Hints\r\n\r\n${sized(pieces.join(''))}`,
    chunked: (pieces) =>
      `${CHUNKED}${pieces.map((one) => `${one.length.toString(16)}\r\n${one}\r\n`).join('')}0\r\n\r\n`,
    closed: (pieces) => `HTTP/1.1 200 OK\r\n\r\n${pieces.join('')}`,
  };
  const piece = fc.oneof(
    fc.uint8Array({ minLength: 1 }).map((bytes) => Buffer.from(bytes).toString('latin1')),
    fc.constantFrom('\r\n', '0\r\n\r\n', sized('inner'), 'x'.repeat(70_000)),
  );
  const property = fc.asyncProperty(
    fc.array(piece, { maxLength: 5 }),
    fc.constantFrom(...Object.keys(framings)),
    fc.array(fc.integer({ min: 1, max: 40 })),
    fc.boolean(),
    async (pieces, framing, cuts, slow) => {
      wire.reply = async (socket) => {
        let rest = Buffer.from(framings[framing](pieces), 'latin1');
        for (const cut of [...cuts, rest.length]) {
          socket.write(rest.subarray(0, cut));
          rest = rest.subarray(cut);
          await turn();
        }
        if (framing === 'closed') socket.end();
      };
      const passed = [];
      const take = (chunk) => void passed.push(chunk);
      const onChunk = slow ? (chunk) => sleep(1).then(() => take(chunk)) : take;
      const body = Buffer.from(pieces.join(''), 'latin1');
      const exchange = await transport.once('/api/chat', Buffer.from('{}'), { signal, onChunk });
      assert.deepEqual(exchange, { result: 'answered', status: 200, body });
      assert.deepEqual(Buffer.concat(passed), body);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a reply that is cut short at any byte is never an answer', async (t) => {
  const { ask } = await wired(t);
  for (const reply of [sized('good'), `${CHUNKED}4\r\ngood\r\n0\r\n\r\n`])
    for (let length = 0; length < reply.length; length++)
      assert.match(await ask((socket) => socket.end(reply.slice(0, length))), /^the connection closed/);
});

test('what is not HTTP fails at once, in our own words', async (t) => {
  const { ask } = await wired(t);
  for (const reply of [
    'SSH-2.0-secret\r\n',
    'GET / HTTP/1.1\r\nhost: secret\r\n\r\n',
    'HTTP/1.1 101 Switching Protocols\r\n\r\n',
    'HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n',
    'HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab',
    `HTTP/1.1 200 OK\r\nLong: ${'x'.repeat(20_000)}`,
    `${CHUNKED}zz\r\n\r\n`,
  ])
    assert.equal(await ask((socket) => socket.write(reply)), 'the reply is not valid HTTP');
});

test('a connection is used again only if nothing is left on it, and the daemon keeps it', async (t) => {
  const { wire, ask } = await wired(t);
  const good = (socket) => socket.write(sized('good'));
  for (const [reply, connections] of [
    [sized('first'), 0],
    [sized('first') + sized('unasked'), 1],
    [`${sized('first')}H`, 1],
    [sized('first', 'HTTP/1.1 200 OK\r\nConnection: Close'), 1],
    [sized('first', 'HTTP/1.0 200 OK'), 1],
  ]) {
    await ask(good);
    const before = wire.sockets.length;
    for (const _ of ['once', 'again']) {
      assert.equal(await ask((socket) => socket.write(reply)), '200 first');
      assert.equal(await ask(good), '200 good');
    }
    assert.equal(wire.sockets.length - before, 2 * connections, reply);
  }
  const idle = wire.sockets.at(-1);
  idle.write(sized('unasked'));
  await once(idle, 'close');
  assert.equal(await ask(good), '200 good');
});

test('a connection whose request was answered before it was all sent is not used again', async (t) => {
  const { wire, transport, ask } = await wired(t);
  wire.reply = (socket) => socket.pause().write(sized('no', 'HTTP/1.1 413 Too Large'));
  assert.equal((await transport.once('/api/chat', Buffer.alloc(32 << 20), { signal })).status, 413);
  assert.equal(await ask((socket) => socket.write(sized('good'))), '200 good');
  assert.equal(wire.sockets.length, 2);
});

test('what comes unasked while a slow reader takes the end of a reply is not the next answer', async (t) => {
  const { wire, transport, ask } = await wired(t);
  const onChunk = async () => {
    const [socket] = wire.sockets;
    socket.write(sized('unasked'));
    await Promise.race([once(socket, 'close'), sleep(2000, undefined, { ref: false })]);
  };
  assert.equal(String((await transport.once('/api/chat', Buffer.from('{}'), { signal, onChunk })).body), 'good');
  assert.equal(await ask((socket) => socket.write(sized('fresh'))), '200 fresh');
});

test('closing ends a question under way, and nothing leaves afterwards', async (t) => {
  const { wire, transport, ask } = await wired(t);
  await ask(wire.reply);
  const reply = (socket) => (wire.sockets.length === 1 ? transport.close() : socket.write(sized('again')));
  assert.match(await ask(reply), /^the connection closed/);
  assert.match(await ask(reply), /^the connection closed/);
  const { result, sent } = await transport.once('/api/chat', Buffer.from('{}'), { signal });
  assert.deepEqual([result, sent, wire.sockets.length], ['connection-failed', false, 1]);
});

test('a connection keeps the process alive only while it waits for a reply', async (t) => {
  const { ask } = await wired(t);
  const held = () => process.getActiveResourcesInfo().filter((kind) => kind === 'TCPSocketWrap').length;
  const counts = [];
  const reply = (socket) => {
    socket.unref();
    counts.push(held());
    socket.write(sized('good'));
  };
  await until(() => held() === 0);
  for (const _ of ['new', 'kept']) {
    await ask(reply);
    counts.push(held());
  }
  assert.deepEqual(counts, [1, 0, 1, 0]);
});

const hasIpv6 = Object.values(networkInterfaces()).some((own) => own.some(({ address }) => address === '::1'));

test('the IPv6 loopback address is reached', { skip: !hasIpv6 }, async (t) => {
  const { wire, ask } = await wired(t, '[::1]');
  assert.equal(await ask(wire.reply), '200 good');
});
