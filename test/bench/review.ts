// Planning and reviewing many files, against the least that the job can cost: reading and hashing them.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openForRecording } from '../../src/ledger/ledger.ts';
import { startScriptedDaemon } from '../../src/ollama/scripted-daemon.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { planReview, review } from '../../src/review/index.ts';
import { repository } from '../review/support.ts';
import { workspace } from '../support/cli.ts';
import { authorizationFor } from '../support/runs.ts';

const authorization = authorizationFor({ lifecycle: { maxRequests: 100_000, totalSeconds: 3600 } });

async function milliseconds(work) {
  const start = performance.now();
  await work();
  return Math.round(performance.now() - start);
}

const rows = [];
for (const count of [1000, 10_000]) {
  const { dir, home, ledger: location, write } = workspace({ '.gitignore': '*.log\ndist/\n' });
  const { commit } = repository(dir);
  const base = commit();
  for (let index = 0; index < count; index++)
    write(`src/${index % 100}/${index}.ts`, `const a = ${index};\n`.repeat(100));
  commit();
  const inputs = { authorization, root: dir };
  const { requests } = await planReview(inputs);
  const daemon = await startScriptedDaemon();
  const ledger = await openForRecording({ location, home });
  rows.push({
    files: count,
    requests: requests.length,
    'read and hash, ms': await milliseconds(() => {
      for (const name of readdirSync(join(dir, 'src'), { recursive: true }) as string[]) {
        if (name.endsWith('.ts')) sha256(readFileSync(join(dir, 'src', name)));
      }
    }),
    'plan, ms': await milliseconds(() => planReview(inputs)),
    'plan a change, ms': await milliseconds(() => planReview({ ...inputs, diff: { base } })),
    'review with an instant daemon, ms': await milliseconds(() => review(ledger, { ...inputs, endpoint: daemon.url })),
  });
  await Promise.all([ledger.close(), daemon.close()]);
}
console.table(rows);
