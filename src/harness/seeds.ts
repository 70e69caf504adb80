import { randomBytes } from 'node:crypto';
import { VouchlogError } from '../errors.ts';
import { MAX_SEED_RANGES, type SuitePlan } from '../run/episode-suite.ts';

const MAX_SUITE_RUNS = 1_000_000;
const LARGEST_SEED = 2n ** 128n - 1n;

/** A whole number of up to 128 bits: decimal, or hexadecimal after `0x`. */
export type Seed = string | number | bigint;
export type SeedRanges = SuitePlan['seeds'];

const invalid = (message: string): VouchlogError => new VouchlogError('invalid-input', message);

/** The one spelling that is hashed and recorded. The message quotes nothing, since an agent may be reading it. */
export function parseSeed(seed: Seed): string {
  const text = String(seed).trim();
  const exact = typeof seed !== 'number' || Number.isSafeInteger(seed);
  if (!exact || !/^(?:\d{1,60}|0x[\da-f]{1,60})$/i.test(text) || BigInt(text) > LARGEST_SEED)
    throw invalid('A seed is a whole number from 0 to 2^128 - 1, in decimal digits or in hexadecimal after 0x.');
  return BigInt(text).toString();
}

export function randomSeed(): string {
  return parseSeed(`0x${randomBytes(16).toString('hex')}`);
}

/** Reads `1..20`, `7` or `1..5,9`, or a list of such parts. */
export function parseSeeds(seeds: Seed | readonly Seed[]): SeedRanges {
  const parts = [seeds].flat().flatMap((part): Seed[] => (typeof part === 'string' ? part.split(',') : [part]));
  const ranges: { from: bigint; to: bigint }[] = [];
  for (const part of parts) {
    const ends = typeof part === 'string' ? part.split('..') : [part];
    if (ends.length > 2 || /\d-\d/.test(String(part)))
      throw invalid(`Write a range of seeds as 1..20, not as ${part}.`);
    const [from, to = from] = ends.map((end) => BigInt(parseSeed(end))) as [bigint, bigint?];
    if (to < from) throw invalid(`The seeds ${from}..${to} run backwards. Write ${to}..${from}.`);
    const last = ranges.at(-1);
    if (last?.to === from - 1n) last.to = to;
    else if (ranges.push({ from, to }) > MAX_SEED_RANGES)
      throw invalid(`A suite takes up to ${MAX_SEED_RANGES} separate seeds or ranges. Split it into several.`);
  }
  const repeated = ranges.find((range, at) =>
    ranges.slice(0, at).some(({ from, to }) => from <= range.to && range.from <= to),
  );
  if (repeated) throw invalid('A seed is given twice, and would count twice. Give each seed once.');

  const parsed = ranges.map(({ from, to }) => ({ from: String(from), to: String(to) }));
  const count = countSeeds(parsed);
  if (count < 1 || count > MAX_SUITE_RUNS) throw invalid(`A suite has 1 to ${MAX_SUITE_RUNS} seeds, not ${count}.`);
  return parsed;
}

export function countSeeds(ranges: SeedRanges): number {
  return ranges.reduce((count, { from, to }) => count + Number(BigInt(to) - BigInt(from) + 1n), 0);
}

export function* eachSeed(ranges: SeedRanges): Generator<string> {
  for (const { from, to } of ranges) for (let seed = BigInt(from); seed <= BigInt(to); seed++) yield String(seed);
}
