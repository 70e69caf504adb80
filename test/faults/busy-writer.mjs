// Writes in every way that commits, closing and reopening the ledger, until it is killed. Prints what was acknowledged.
import { writeSync } from 'node:fs';
import { openLedger, runTask } from '../../dist/index.js';

const [location, name, first] = process.argv.slice(2);
const say = (acknowledged) => writeSync(1, `${JSON.stringify(acknowledged)}\n`);
const authorization = {
  schema: 'vouchlog/authorization@1',
  approvedBy: 'release-engineering',
  expiresAt: '2099-01-01T00:00:00Z',
  task: { names: ['threshold'], maxSteps: 2 },
};

async function append(ledger, call, turn) {
  const events = Array(3).fill({ type: 'counted', data: { call, padding: 'x'.repeat((turn * 997) % 9000) } });
  say({ call, seq: (await ledger.append(`lane/${turn % 3}`, events, { idempotencyKey: call })).seq });
}

say({ started: true });
for (let turn = Number(first); ; ) {
  const ledger = await openLedger({ location });
  do {
    // Now and then a group is large enough to lengthen the log.
    const lanes = [...Array(turn % 10 === 1 ? 12 : 3).keys()];
    await Promise.all(lanes.map((lane) => append(ledger, `${name}.${turn}.${lane}`, turn + lane)));
    if (turn % 7 === 0)
      say({
        run: (await runTask(ledger, { authorization, task: 'threshold', seeds: turn, agent: 'reference' })).runs[0],
      });
    if (turn % 19 === 0) say({ key: (await ledger.rotateKey()).key });
  } while (++turn % 5 !== 0);
  await ledger.close();
}
