// The limits of docs/limits.md, each met by a whole process under a cap on its memory and its processor time.
import assert from 'node:assert/strict';
import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { keptFolder } from '../format-1/kept.ts';
import { scene, until } from '../review/support.ts';
import { clientsOf, messages } from '../support/gateway.ts';
import { authorizationFor } from '../support/runs.ts';
import { taskAuthorization } from '../support/tasks.ts';
import { assertEnded, serving, soak, startScript, urlOf } from './support.ts';

const MiB = 2 ** 20;
const capped = (script: string, heapMiB = 512) =>
  `ulimit -d ${(heapMiB + 512) * 1024} -t 60; export NODE_OPTIONS=--max-old-space-size=${heapMiB}; ${script}`;

const cappedServer = async (t, space, command: string, heapMiB?: number) =>
  clientsOf(await urlOf(t, startScript(space, capped(serving(command), heapMiB))));
const cappedGateway = (t, space, heapMiB?: number) =>
  cappedServer(t, space, `gateway ${space.flags.join(' ')}`, heapMiB);

const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);
const event = (data: string) => `{"type":"noted","data":${data}}\n`;
const emptyObjects = (bytes: number) => `[${'{},'.repeat(bytes / 3)}{}]`;
const longKeys = (count: number, length: number) =>
  Array.from({ length: count }, (_, index) => `"${String(index).padStart(length, 'k')}":0`).join();
const bundleHeader = () => `${readFileSync(join(keptFolder, 'whole.bundle'), 'utf8').split('\n')[0]}\n`;

const append = 'vouchlog append --stream notes';
const review = 'vouchlog review --endpoint "$ENDPOINT" src --auth';
const sourceConfig = 'vouchlog source-config --endpoint "$ENDPOINT" src --auth auth.json --out out.json';
const suite = 'vouchlog task run --auth input --task threshold --agent idle --seeds';
const tasks = () => JSON.stringify(taskAuthorization());
const filled = `echo '${event(1).trim()}' | ${append};`;

/** `input` is the text of the file "input", or with `size` its start. The rest of that size is zeros. */
const cases = {
  'the largest leaf': { input: () => event(`"${'x'.repeat(65_400)}"`), run: `${append} < input`, code: 0 },
  'a larger leaf': {
    input: () => event(`"${'x'.repeat(65_535)}"`),
    run: `${append} < input`,
    code: 2,
    said: /65,?535/,
  },
  'a leaf as large as the whole input': {
    input: () => event(emptyObjects(63 * MiB)),
    run: `${append} < input`,
    code: 2,
    said: /Nothing was appended|65,?535/,
  },
  'the deepest data': { input: () => event(nested(63)), run: `${append} < input && vouchlog verify`, code: 0 },
  'deeper data': { input: () => event(nested(30_000)), run: `${append} < input`, code: 2, said: /64 levels/ },
  'a long stream name': {
    input: () => event(1),
    run: `vouchlog append --stream ${'s'.repeat(257)} < input`,
    code: 2,
    said: /256/,
  },
  'endless events': { run: `yes '${event(1).trim()}' | ${append}`, code: 2, said: /64 MiB/ },
  'a full input of blank lines': { input: () => '\n'.repeat(63 * MiB) + event(1), run: `${append} < input`, code: 0 },
  'too many events': {
    input: () => event(1).repeat(1_000_001),
    run: `${append} < input`,
    code: 2,
    said: /parts/,
    long: true,
  },
  'the most events, filling the input': {
    input: () => event(`"${'x'.repeat(40)}"`).repeat(1_000_000),
    run: `${append} < input`,
    heapMiB: 1536,
    code: 0,
    long: true,
  },
  'a long reason': {
    run: `${filled} vouchlog revoke ${'a'.repeat(64)} --reason ${'r'.repeat(4001)}`,
    code: 2,
    said: /4,?000/,
  },
  'a huge file as the authorization': { size: 4096 * MiB, run: `${review} input`, code: 2, said: /limit/ },
  'an endless pipe as the authorization': { run: `${review} <(yes)`, code: 2, said: /limit/ },
  'a large authorization file': {
    input: () => emptyObjects(63 * MiB),
    run: `${review} input`,
    code: 3,
    said: /larger than/,
  },
  'long instructions': {
    input: () => JSON.stringify(authorizationFor({ instructions: 'x'.repeat(48_000) })),
    run: `${review} input`,
    code: 3,
    said: /48,?000/,
  },
  'long names and large numbers in an authorization': {
    input: () =>
      JSON.stringify(
        authorizationFor({
          approvedBy: 'x'.repeat(201),
          model: { tag: `${'x'.repeat(400)}:v1` },
          budget: { contextTokens: 100_000_001 },
          lifecycle: { totalSeconds: 14 * 86_400 + 1, maxRequests: 1_000_001, maxRetries: 101 },
          disclosure: { include: ['x'.repeat(1001)] },
          task: { names: ['threshold'], maxSteps: 1001 },
        }),
      ),
    run: `${review} input`,
    code: 3,
    said: /approvedBy.*model.tag.*contextTokens.*totalSeconds.*maxRequests.*maxRetries.*include.*maxSteps/,
  },
  'too many signatures on a seal': {
    run: `${filled} (vouchlog seal; yes '— witness AAAAAAAA' | head -99) > input
      vouchlog verify --extends input && echo '— witness AAAAAAAA' >> input || exit 9
      vouchlog verify --extends input`,
    code: 2,
    said: /malformed/,
  },
  'a huge file as the key': { size: 1500 * MiB, run: `${filled} vouchlog verify --key input`, code: 2, said: /limit/ },
  'an endless pipe as the key': { run: `${filled} vouchlog verify --key <(yes)`, code: 2, said: /limit/ },
  'an endless pipe as the seal': { run: `${filled} vouchlog verify --extends <(yes)`, code: 2, said: /limit/ },
  'too many labels': { run: `${review} auth.json $(printf -- '--label k%s=v ' {0..32})`, code: 2, said: /32/ },
  'too much evidence': { run: `head -c 130M <(yes) > src/big.txt; ${review} auth.json`, code: 3, said: /128 MiB/ },
  'all the evidence, as blank lines': {
    run: `head -c 127M <(yes '') > src/big.txt; ${review} auth.json`,
    code: 3,
    said: /maxRequests/,
    long: true,
  },
  'a deep configuration': {
    input: () => nested(MiB / 2),
    run: `echo true > s; ${sourceConfig} --config input --schema s`,
    code: 1,
    said: /64 levels/,
  },
  'a configuration that is all violations': {
    input: () => emptyObjects(63 * MiB),
    run: `echo '{"items":false}' > s; ${sourceConfig} --config input --schema s`,
    code: 2,
    said: /limit/,
  },
  'the largest configuration, all violations': {
    input: () => emptyObjects(MiB - 10),
    run: `echo '{"items":{"required":["a","b","c"]}}' > s; ${sourceConfig} --config input --schema s`,
    code: 1,
    said: /required/,
    long: true,
  },
  'too many seeds': { input: tasks, run: `${suite} 0..0x${'f'.repeat(32)}`, code: 2, said: /1000000/ },
  'too many ranges of seeds': { input: tasks, run: `${suite} $(seq -s, 0 2 1000)`, code: 2, said: /500/ },
  'an endless MCP message': {
    input: tasks,
    run: `yes | tr -d '\\n' | vouchlog task serve --auth input --task threshold && vouchlog receipt latest`,
    code: 0,
    said: /"final": true/,
  },
  'too many runs for a report': {
    input: tasks,
    run: `${suite} 0..20000 > /dev/null; vouchlog report --out report.html`,
    code: 2,
    said: /more than one report holds/,
    long: true,
  },
  'a long line in a bundle': {
    input: bundleHeader,
    size: 4096 * MiB,
    run: 'vouchlog verify --bundle input',
    code: 2,
    said: /limit/,
  },
  'a line of many values in a bundle': {
    input: () => `${bundleHeader()}${emptyObjects(100 * MiB)}\n`,
    run: 'vouchlog verify --bundle input',
    code: 4,
    said: /Line 2/,
  },
  'a huge event in a bundle': {
    input: () => `${bundleHeader()}{"seq":0,"event":${emptyObjects(100 * MiB)}}\n`,
    run: 'vouchlog verify --bundle input',
    code: 4,
    said: /Line 2/,
  },
  'a large reply': { reply: () => Buffer.alloc(65 * MiB, ' '), run: `${review} auth.json`, code: 3, said: /reply/ },
  'the largest reply, as blank lines': {
    reply: () => Buffer.alloc(63 * MiB, '\n'),
    run: `${review} auth.json`,
    code: 3,
    said: /reply/,
    long: true,
  },
};

describe('under a cap on memory and processor time', {
  skip: process.platform !== 'linux' && 'needs Linux',
  concurrency: 2,
}, () => {
  for (const [name, { input, size, reply, run, heapMiB, code, said, long }] of Object.entries(cases)) {
    test(name, { skip: long && !soak && 'set VOUCHLOG_SOAK' }, async (t) => {
      const space = await scene(t);
      space.write('input', input?.() ?? '');
      if (size) truncateSync(join(space.dir, 'input'), size);
      if (reply) space.daemon.hooks['/api/chat'] = ({ response }) => response.end(reply());
      assertEnded(
        await startScript(space, capped(run, heapMiB), { env: { ENDPOINT: space.daemon.url } }).done,
        code,
        said,
      );
    });
  }

  test('the gateway turns calls away once those under way fill its memory', {
    skip: !soak && 'set VOUCHLOG_SOAK',
  }, async (t) => {
    const space = await scene(t);
    const { post } = await cappedGateway(t, space, 1536);
    const held = [];
    space.daemon.hooks['/api/chat'] = (call) => held.push(call);
    const body = JSON.stringify({
      model: 'scripted:v1',
      stream: false,
      messages: [{ role: 'user', content: 'x'.repeat(32 * MiB - 200) }],
    });
    const calls = [];
    while (calls.length < 8) {
      calls.push(post('/api/chat', body));
      await until(() => held.length === calls.length);
    }
    assert.equal((await post('/api/chat', body)).status, 503);
    for (const call of held) call.proceed();
    for (const call of calls) assert.equal((await call).status, 200);
  });

  test('the task page reads no huge click, and ends an episode of endless rejected ones', async (t) => {
    const space = await scene(t);
    space.write('input', tasks());
    const { post } = await cappedServer(t, space, 'task play --auth input --task threshold');
    assert.equal((await post('/click', 'x'.repeat(64 * 1024 + 1))).status, 413);
    let clicks = 2;
    while (clicks < 200 && !(await (await post('/click', { frame: 'none', control: 'c1' })).json()).done) clicks++;
    assert.equal(clicks, 100);
  });

  test('the gateway refuses what is too large, too deep or has too many values, and goes on', async (t) => {
    const space = await scene(t);
    const { post } = await cappedGateway(t, space);
    const chat = (fields: string) =>
      `{${fields},"model":"scripted:v1","stream":false,"messages":${JSON.stringify(messages)}}`;
    const keys = Array.from({ length: 200_000 }, (_, index) => `"k${index}":0`);
    const toolCalls = Array(60_000).fill('{"function":{"name":"f","arguments":{}}}');
    for (const [body, status] of [
      [chat(`"pad":"${'x'.repeat(32 * MiB)}"`), 413],
      [chat(`"pad":${emptyObjects(31 * MiB)}`), 413],
      [chat(`"pad":${nested(100_000)}`), 400],
      [chat(longKeys(1800, 17_000)), 400],
      [chat(longKeys(1900, 16_000)), 200],
      [`{${keys},"model":"scripted:v1","messages":[{"role":"assistant","tool_calls":[${toolCalls}]}]}`, 200],
      [chat(`"pad":"${'x'.repeat(31 * MiB)}"`), 200],
    ])
      assert.equal((await post('/api/chat', body)).status, status);
  });
});
