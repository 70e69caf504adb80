// Made the files in kept/, once. They stand for what users have stored, so they are never made again: a later format
// gets a folder of its own. Usage: tsx test/format-1/generate.ts NEW_FOLDER
import { copyFileSync, cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import * as vouchlog from '../../src/index.ts';
import { scriptedModel, startScriptedDaemon } from '../../src/ollama/scripted-daemon.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { answer, bigFiles, finding, repository } from '../review/support.ts';
import { workspace } from '../support/cli.ts';
import { clientsOf, messages } from '../support/gateway.ts';
import { authorizationFor } from '../support/runs.ts';
import { rowsOf } from '../support/tamper.ts';
import { on, taskAuthorization } from '../support/tasks.ts';

const out = resolve(process.argv[2]);
mkdirSync(out);
const keep = (name: string, text: string) => writeFileSync(join(out, name), text);

const layer = { digest: `sha256:${sha256('weights')}`, size: 7 };
const manifest = JSON.stringify({ config: layer, layers: [layer] });
const space = workspace({
  'src/a.txt': '\ufeffGröße = 1\r\nnaïve = "🙂"\r\n',
  ...Object.fromEntries(Object.values(bigFiles(2)).map((text, index) => [`long/${index}.txt`, text])),
  'good.json': '{"port":8080}',
  'bad.json': '{"port":"8080"}',
  'schema.json': '{"properties":{"port":{"type":"integer"}}}',
  'models/manifests/scripted': manifest,
  [`models/blobs/${layer.digest.replace(':', '-')}`]: 'weights',
});
process.chdir(space.dir);

const model = { digest: sha256(manifest) };
const approved = (retain = 'hashes', changes = {}) =>
  authorizationFor({ model, disclosure: { include: ['src/**', 'long/**'], retain }, ...changes });
const daemon = await startScriptedDaemon({ models: [scriptedModel(undefined, model.digest)] });
const why = (reason: string) => ({ by: 'release-engineering', reason });
const options = { location: space.ledger, home: space.home };

// The kept ledger is the successor of another, so its first event cites seals and its second carries a revocation over.
const predecessor = await vouchlog.openLedger(options);
await predecessor.revoke(sha256('an earlier approval'), why('Replaced'));
await predecessor.close();
await vouchlog.recover({ ...options, ...why('The disk failed') });
const ledger = await vouchlog.openLedger(options);

const inputs = (name: string, changes = {}) => ({
  authorization: approved(),
  paths: ['src'],
  endpoint: daemon.url,
  labels: { case: name },
  ...changes,
});
const review = async (name: string, changes = {}, chat = undefined) => {
  daemon.hooks['/api/chat'] = chat;
  const { receipt } = await vouchlog.review(ledger, inputs(name, changes));
  daemon.hooks['/api/chat'] = undefined;
  return receipt.run;
};
const interrupted = (name: string) => {
  const stop = new AbortController();
  const onProgress = ({ step, done }) => step === 'request' && done === 1 && stop.abort();
  return review(name, { paths: ['long'], signal: stop.signal, onProgress });
};

await ledger.append('deploy/42', [{ type: 'deploy.approved', data: { by: 'ops', é: [1e21, 0.1, null, '\u2028'] } }], {
  idempotencyKey: 'k1',
});
await review('passed', { modelsDir: 'models' });
await review('failed', { authorization: approved('content') }, (call) =>
  call.say(answer('fail', [finding('src/a.txt')])),
);
const asked = daemon.inferences().length;
await review('retried', {}, (call) =>
  daemon.inferences().length === asked + 1 ? call.json('busy', 503) : call.say(answer('inconclusive')),
);
await review('invalid-authorization', { authorization: '{' });
await review('resumed', { paths: ['long'], resume: await interrupted('resumed') });
await review('changed-controls', { resume: await interrupted('open') });
await ledger.erase([await review('erased', { authorization: approved('content') })], why('Asked by the owner'));
for (const config of ['good.json', 'bad.json'])
  await vouchlog.sourceConfig(ledger, {
    ...inputs(config, { authorization: approved('content') }),
    config,
    schema: 'schema.json',
  });

const earlierSeal = (await ledger.view()).seal.note;
keep('before-rotation.seal', earlierSeal);
const { retired, key } = await ledger.rotateKey();

const gateway = await vouchlog.startGateway(ledger, {
  authorizations: [approved('content')],
  listen: '0',
  endpoint: daemon.url,
});
const { post } = clientsOf(gateway.url);
await (await post('/v1/chat/completions', { model: 'scripted:v1', messages, stream: true, user: 'ops' })).text();
await (await post('/api/pull', {})).text();
await gateway.close();

const playing = { authorization: taskAuthorization(), seeds: '1' };
for (const task of ['threshold', 'file-conflict', 'end-task', 'settings'])
  await vouchlog.runTask(ledger, { ...playing, task, agent: 'reference' });
await vouchlog.runTask(ledger, { ...playing, task: 'threshold', agent: 'idle' });
await vouchlog.runTask(ledger, {
  ...playing,
  task: 'threshold',
  async agent({ observe, click }) {
    const { frame } = await observe();
    await click({ frame: frame.id, control: 'c99' });
    await click({ ...on(frame, 'Hold'), claim: { reading: 1, limit: 2 } });
  },
});
const modelPlays = approved('content', { task: taskAuthorization().task });
await vouchlog.runTask(ledger, {
  ...playing,
  authorization: modelPlays,
  task: 'threshold',
  agent: 'ollama',
  endpoint: daemon.url,
});

cpSync('src', join(out, 'root', 'src'), { recursive: true });
cpSync('long', join(out, 'root', 'long'), { recursive: true });
const { commit } = repository(space.dir);
writeFileSync('.git/info/exclude', '.vouchlog\n');
const base = commit();
space.write('src/a.txt', 'Größe = 2\n');
commit();
await review('change', { diff: { base }, paths: ['.'] });

await review('swapped', {}, (call) => {
  daemon.models = [scriptedModel()];
  call.proceed();
});
await ledger.revoke(vouchlog.parseAuthorization(approved()).id, why('The model was swapped'));
await review('revoked');
await daemon.close();

mkdirSync(join(out, 'receipts'));
for await (const { receipt } of vouchlog.selectRuns(await ledger.view()))
  keep(join('receipts', `${receipt.run}.json`), `${JSON.stringify(receipt, null, 2)}\n`);
await vouchlog.exportLedger(ledger, { format: 'bundle', out: join(out, 'whole.bundle'), content: true });
await vouchlog.exportLedger(ledger, {
  format: 'bundle',
  out: join(out, 'failed.bundle'),
  filter: { outcome: ['failed'] },
  extends: earlierSeal,
});
await vouchlog.backup(ledger, { file: 'backup.db' });
await ledger.close();
copyFileSync('backup.db', join(out, 'ledger.db'));
keep('first.vkey', `${retired}\n`);
keep('second.vkey', `${key}\n`);

mkdirSync(join(out, 'views'));
for (const { name } of rowsOf('backup.db', "select name from sqlite_schema where type = 'view'"))
  keep(
    join('views', `${name}.jsonl`),
    (await space.run(['query', `select * from ${name}`, '--format', 'jsonl'])).stdout,
  );
