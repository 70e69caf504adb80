// The read commands as whole processes, beside a bare `node` start: tsx test/bench/audit.ts [EVENTS…]
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { openLedger } from '../../dist/index.js';
import { launcher, tempDir } from '../support/cli.ts';
import { recordReview } from '../support/runs.ts';

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1000, 100_000, 1_000_000];
const EVENTS_PER_RUN = 12;
const ROUNDS = 15;
const REPORT = 'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';

// Loading these slows every start of node alike, which would flatter the ratios.
delete process.env.NODE_EXTRA_CA_CERTS;

function timed(args) {
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, args, {
    stdio: ['ignore', 'ignore', 'pipe'],
    encoding: 'utf8',
  });
  if (status !== 0) throw new Error(`${args.join(' ')}: ${stderr}`);
  return { ms: performance.now() - start, stderr };
}

for (const size of sizes) {
  const dir = tempDir();
  const [location, whole, half] = ['ledger.db', 'whole.bundle', 'half.bundle'].map((name) => join(dir, name));
  const ledger = await openLedger({ location });
  const run = await recordReview(ledger);
  for (let left = Math.ceil(size / EVENTS_PER_RUN) - 1; left > 0; left -= 200) {
    const batch = Array.from({ length: Math.min(left, 200) }, (_, n) => ({ labels: { half: String(n % 2) } }));
    await Promise.all(batch.map((options) => recordReview(ledger, options)));
  }
  console.log(`\n${(await ledger.view()).seal.size} events, all of them in runs`);
  await ledger.close();
  process.env.VOUCHLOG_LEDGER = location;

  for (const args of [['receipt', run], ['assert', run], ['runs']]) {
    const ratios = Array.from({ length: ROUNDS }, () => timed([launcher, ...args]).ms / timed(['-e', '']).ms);
    console.log(`${args[0].padEnd(32)} ${ratios.sort((a, b) => a - b)[ROUNDS >> 1].toFixed(2)}x a bare node start`);
  }
  for (const [name, args] of Object.entries({
    'runs --json': ['runs', '--json'],
    'runs --sample 25': ['runs', '--sample', '25', '--seed', 'bench'],
    'assert, every run': ['assert'],
    'query, every event': ['query', 'select * from events', '--format', 'jsonl'],
    'export leaves': ['export', '--format', 'leaves', '--out', join(dir, 'leaves')],
    'export one run': ['export', run, '--out', half],
    'export every other run': ['export', '--label', 'half=0', '--out', half],
    'export the whole ledger': ['export', '--out', whole],
    'verify every other run': ['verify', '--bundle', half],
    'verify the whole bundle': ['verify', '--bundle', whole],
  })) {
    const { ms, stderr } = timed(['--import', REPORT, launcher, ...args]);
    const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr.trim().split('\n').at(-1));
    const cpu = (userCPUTime + systemCPUTime) / 1e6;
    console.log(
      `${name.padEnd(32)} ${(ms / 1000).toFixed(2)} s  ${cpu.toFixed(2)} s CPU  ${Math.round(maxRSS / 1024)} MB`,
    );
  }
  console.log(
    `${'whole bundle'.padEnd(32)} ${(statSync(whole).size / statSync(location).size).toFixed(2)}x the ledger's size`,
  );
}
