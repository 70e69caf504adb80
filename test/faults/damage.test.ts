import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { verifyReader } from '../../src/audit/bundle-check.ts';
import { listRuns, openReader, readReceipt, replay, VouchlogError } from '../../src/index.ts';
import { saved } from '../audit/support.ts';
import { keptFolder, keptReceipts } from '../format-1/kept.ts';
import { nearText } from './mutate.ts';
import { draws } from './support.ts';

const key = join(keptFolder, 'first.vkey');
const [ledger, bundle] = ['ledger.db', 'whole.bundle'].map((name) => readFileSync(join(keptFolder, name)));
const expected = (error) => assert.ok(error instanceof VouchlogError, error.stack);

/** Whether the file verifies. Either way, it gives each receipt as it was or not at all. */
async function verifies(bytes: Uint8Array | string): Promise<boolean> {
  const location = saved(bytes, 'damaged');
  const reader = await openReader({ location, key }).catch(expected);
  try {
    if (!reader) return false;
    const { ok } = (await verifyReader(reader).catch(expected)) ?? {};
    await listRuns(reader, { limit: 50 }).catch(expected);
    for (const [run, text] of keptReceipts) {
      const receipt = await readReceipt(reader, run).catch(expected);
      if (ok || receipt) assert.deepEqual(receipt, JSON.parse(text));
      await replay(reader, run).catch(expected);
    }
    return ok === true;
  } finally {
    await reader?.close();
    rmSync(location);
  }
}

function flipped(bytes: Buffer): fc.Arbitrary<Buffer> {
  // What is not printable is structure: page headers, cell pointers, lengths, hashes and line ends.
  const places = (wanted) => [...bytes.keys()].filter((at) => wanted(bytes[at]));
  const pools = [places((byte) => byte > 0), places((byte) => byte > 0 && (byte < 32 || byte > 126))];
  const flip = fc.tuple(fc.constantFrom(...pools), fc.nat(), fc.integer({ min: 1, max: 255 }));
  return fc.array(flip, { minLength: 1, maxLength: 3 }).map((flips) => {
    const copy = Buffer.from(bytes);
    for (const [pool, pick, mask] of flips) copy[pool[pick % pool.length]] ^= mask;
    return copy;
  });
}

const PAGE = 4096;
const page = fc.nat(ledger.length / PAGE - 1).map((number) => number * PAGE);

const damage = {
  'flipped bytes in a ledger': [flipped(ledger), 20, 1500],
  'a page of a ledger that is blank, or written in the wrong place': [
    fc
      .tuple(page, fc.option(page, { freq: 2 }))
      .map(([to, from]) =>
        Buffer.from(ledger).fill(from === null ? 0 : ledger.subarray(from, from + PAGE), to, to + PAGE),
      ),
    10,
    400,
  ],
  'flipped bytes in a bundle': [flipped(bundle), 20, 1500],
  'an edited line of a bundle': [
    fc
      .constantFrom(...String(bundle).split('\n').slice(0, -1))
      .chain((line) => nearText(line).map((edited) => String(bundle).replace(line, () => edited))),
    20,
    1500,
  ],
};

for (const [name, [arbitrary, quick, long]] of Object.entries(damage)) {
  test(`${name}: no receipt changes, and no error is unexpected`, async () => {
    const files = draws(arbitrary, quick, long);
    let caught = 0;
    for (const [index, bytes] of files.entries())
      if (!(await verifies(bytes).catch((cause) => assert.fail(new Error(`In draw ${index}`, { cause }))))) caught++;
    assert.ok(caught > files.length / 2);
  });
}
