import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { parseEndpoint } from '../../src/ollama/endpoint.ts';

test('a literal loopback address is accepted as people write it', () => {
  for (const [text, origin] of [
    ['http://127.0.0.1:11434', 'http://127.0.0.1:11434'],
    ['http://127.0.0.1:4000/', 'http://127.0.0.1:4000'],
    [' 127.0.0.1:4000/ ', 'http://127.0.0.1:4000'],
    ['127.0.0.1', 'http://127.0.0.1:11434'],
    ['127.0.0.1:80', 'http://127.0.0.1'],
    ['127.9.8.7:1', 'http://127.9.8.7:1'],
    ['[::1]', 'http://[::1]:11434'],
    ['HTTP://[::1]:4000', 'http://[::1]:4000'],
  ]) {
    assert.equal(parseEndpoint(text).url?.origin, origin, text);
  }
});

test('localhost and 0.0.0.0 are refused with the right spelling', () => {
  assert.match(parseEndpoint('localhost:4000').problem, /Write http:\/\/127\.0\.0\.1:4000\./);
  assert.match(parseEndpoint('0.0.0.0').problem, /Write http:\/\/127\.0\.0\.1:11434\./);
});

test('anything else is refused, and the problem repeats no secret', () => {
  for (const text of [
    '',
    'secret words',
    'http://secret.example',
    'http://127.0.0.1.secret.example',
    'http://192.0.2.1:11434',
    'https://127.0.0.1:11434',
    'secret://127.0.0.1',
    'http://127.0.0.1:11434/secret',
    'http://127.0.0.1:11434?key=secret',
    'http://user:secret@127.0.0.1:11434',
    'http://127.0.0.1:secret@host.example',
    'http://127.0.0.1:99999',
  ]) {
    assert.doesNotMatch(parseEndpoint(text).problem, /secret/, text);
  }
});

test('of all IPv4 addresses, exactly 127/8 is accepted', () => {
  const address = fc.tuple(fc.oneof(fc.constant(127), fc.nat(255)), fc.nat(255), fc.nat(255), fc.nat(255));
  fc.assert(
    fc.property(address, (parts) => 'url' in parseEndpoint(parts.join('.')) === (parts[0] === 127)),
    { seed: 1 },
  );
});
