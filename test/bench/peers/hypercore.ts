import assert from 'node:assert/strict';
import Hypercore from 'hypercore';
import { type Append, type Contender, STREAM_LENGTH } from '../workload.ts';

const PAGE = 512;

const blocksOf = ({ stream, version, events }: Append) =>
  events.map((event, n) => ({ ...event, stream, version: version + n + 1 }));

/** It signs and hashes, but flushes nothing to disk, checks no version, and is told where each stream lies. */
export async function open(dir: string): Promise<Contender> {
  const core = new Hypercore(dir, { valueEncoding: 'json' });
  await core.ready();
  const read = async (from: number, length: number) =>
    (await Promise.all(Array.from({ length }, (_, n) => core.get(from + n)))).length;
  return {
    append: (request) => core.append(blocksOf(request)),
    appendTogether: (requests) => core.append(requests.flatMap(blocksOf)),
    readStream: (_, ordinal) => read(ordinal * STREAM_LENGTH, STREAM_LENGTH),
    async scan() {
      let count = 0;
      while (count < core.length) count += await read(count, Math.min(PAGE, core.length - count));
      return count;
    },
    async verify() {
      const { blocks, corrupt } = await core.core.audit({ dryRun: true });
      assert.equal(corrupt, false);
      return blocks;
    },
    close: () => core.close(),
  };
}
