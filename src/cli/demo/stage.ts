import { rmSync } from 'node:fs';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openForRecording } from '../../ledger/ledger.ts';
import type { LedgerOptions } from '../../ledger/open-store.ts';
import { SCRIPTED_DIGEST, SCRIPTED_TAG, type Script, startScriptedDaemon } from '../../ollama/scripted-daemon.ts';
import { type ReviewResult, review } from '../../review/index.ts';
import type { ModelAuthorization } from '../../run/authorization.ts';

export const SOURCE_PATH = 'src/total.ts';
const SOURCE = `export function total(prices: number[]): number {
  return prices.reduce((sum, price) => sum + price, 0);
}
`;

/** A small project, a ledger and a key folder, all in one temporary folder that goes when the process ends. */
export interface Stage {
  readonly ledger: LedgerOptions & { readonly location: string };
  /** A review of the project, over real HTTP, against a daemon that follows this script. */
  review(script: Partial<Script>, requestSeconds?: number): Promise<ReviewResult>;
}

export async function setStage(): Promise<Stage> {
  const folder = await mkdtemp(join(tmpdir(), 'vouchlog-demo-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  // The user's own keys must neither sign nor judge this ledger.
  delete process.env.VOUCHLOG_SIGNING_KEY;
  delete process.env.VOUCHLOG_TRUSTED_KEY;
  const root = join(folder, 'project');
  await mkdir(join(root, 'src'), { recursive: true });
  await writeFile(join(root, SOURCE_PATH), SOURCE);
  await writeFile(join(root, '.env'), 'TOKEN=stays-on-this-machine\n');
  const options = { location: join(folder, 'ledger.db'), home: join(folder, 'keys') };
  return {
    ledger: options,
    async review(script, requestSeconds = 60) {
      const ledger = await openForRecording(options);
      const daemon = await startScriptedDaemon(script);
      try {
        return await review(ledger, { authorization: approval(requestSeconds), root, endpoint: daemon.url });
      } finally {
        await Promise.all([daemon.close(), ledger.close()]);
      }
    },
  };
}

function approval(requestSeconds: number): ModelAuthorization {
  return {
    schema: 'vouchlog/authorization@1',
    approvedBy: 'release-engineering',
    expiresAt: new Date(Date.now() + 60 * 60 * 1000).toISOString(),
    model: { tag: SCRIPTED_TAG, digest: SCRIPTED_DIGEST },
    execution: {
      schema: 'projectbuddy/ollama-execution@1',
      modelDigest: SCRIPTED_DIGEST,
      mode: 'cpu-only',
      threads: 1,
    },
    budget: { contextTokens: 8192, outputTokens: 1024 },
    lifecycle: { totalSeconds: 900, requestSeconds, maxRequests: 4, maxRetries: 2 },
    disclosure: { include: ['src/**'], images: false, retain: 'hashes' },
  };
}
