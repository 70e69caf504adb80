// npm run bench [-- NAME… --quick --rounds N]: the table goes to standard output, progress to standard error.
import { execSync, spawnSync } from 'node:child_process';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { Argument, program } from 'commander';
import { wholeNumber } from '../../src/cli/options.ts';
import { projectRoot } from '../support/cli.ts';
import { needs } from '../support/needs.ts';
import { FULL, QUICK } from './measure.ts';
import { HEAD, linesOf } from './table.ts';

/** Each name is a function, in camel case, of its module. */
const tabled = {
  './throughput.ts': ['concurrent', 'single', 'batch', 'read', 'postgres'],
  './scale.ts': ['verify', 'verify-runs', 'memory', 'startup', 'disk', 'commands'],
  './explorer.ts': ['explorer'],
};
/** Scripts that print tables of their own, with the programs that they need. */
const separate = { gateway: ['ollama'], tasks: [], review: ['git'] };
const all = [...Object.values(tabled).flat(), ...Object.keys(separate)];

program
  .name('npm run bench --')
  .addArgument(new Argument('[name...]', 'the benchmarks to run (default: all)').choices(all))
  .option('--quick', 'small sizes and one round: shows that the benchmarks work, not how fast anything is')
  .option('--rounds <n>', `how many rounds each median is of (default: ${FULL.rounds})`, wholeNumber)
  .parse();
const { quick, rounds } = program.opts();
// The separate scripts have no small size, so a quick run leaves them out unless they are named.
const wanted = (name: string) => (program.args.length > 0 ? program.args.includes(name) : !(quick && name in separate));
const sizes = { ...(quick ? QUICK : FULL), ...(rounds > 0 && { rounds }) };

execSync('npm run --silent build', { cwd: projectRoot, stdio: ['ignore', 2, 2] });
process.on('SIGINT', () => process.exit(130));

const { peerVersions } = await import('./contenders.ts');
const peers = Object.entries(peerVersions).filter(([name]) => /emmett-|evtstore|hypercore/.test(name));
console.log(`${availableParallelism()} cores (${cpus()[0]?.model}), ${Math.round(totalmem() / 2 ** 30)} GiB, \
${process.platform}, Node ${process.versions.node}. Medians of ${sizes.rounds}.${quick ? ' Quick sizes.' : ''}
Peers: ${peers.map((entry) => entry.join(' ')).join(', ')}.\n`);

let head = `${HEAD}\n`;
for (const [module, names] of Object.entries(tabled)) {
  for (const name of names.filter(wanted)) {
    const benchmark = (await import(module))[name.replace(/-./g, ([, letter]) => letter.toUpperCase())];
    try {
      for await (const row of benchmark(sizes)) {
        console.log(head + linesOf(row));
        head = '';
      }
    } catch (error) {
      // One fault must not cost the rest of a long run.
      console.error(`The benchmark ${name} failed:`, error);
      process.exitCode = 1;
    }
  }
}

for (const [name, needed] of Object.entries(separate).filter(([name]) => wanted(name))) {
  const { skip } = needs(...needed);
  if (skip) {
    console.error(`Skipped the ${name} benchmark; ${skip}`);
    continue;
  }
  console.log(`\n${name}:\n\n\`\`\``);
  const script = join('test', 'bench', `${name}.ts`);
  const { status } = spawnSync(process.execPath, ['--import', 'tsx', script], { cwd: projectRoot, stdio: 'inherit' });
  console.log('```');
  if (status !== 0) process.exitCode = 1;
}
