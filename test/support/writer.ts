import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { projectRoot } from './cli.ts';

const program = `
  import { writeSync } from 'node:fs';
  import { openLedger } from '${pathToFileURL(join(projectRoot, 'dist', 'index.js'))}';
  const [location, name, count] = process.argv.slice(1);
  const ledger = await openLedger({ location });
  for (let n = 0; n < Number(count); n++) {
    const { seq } = await ledger.append('shared', [{ type: 'counted', data: { name, n } }]);
    writeSync(1, JSON.stringify({ seq, name, n }) + '\\n');
  }
  await ledger.close();
`;

/** A process that appends `count` events to the stream "shared", one by one. `done` has those that were acknowledged. */
export function startWriter(location: string, name: string, count: number, env = {}) {
  const child = spawn(process.execPath, ['--input-type=module', '-e', program, location, name, String(count)], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let output = '';
  child.stdout.on('data', (text) => {
    output += text;
  });
  const done = once(child, 'close').then(([code]) => ({
    code,
    acknowledged: output
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line)),
  }));
  return { child, done, writing: Promise.race([once(child.stdout, 'data'), done]) };
}
