import { judge, type TaskName } from '../oracle/judge.ts';
import { type Policy, policies } from './policies.ts';
import { rehearse } from './rehearse.ts';
import { eachSeed, type SeedRanges } from './seeds.ts';

const Z_95 = 1.959964;
const MAX_BASELINE_SEEDS = 1000;

export interface Interval {
  readonly low: number;
  readonly high: number;
}

/** The 95% Wilson score interval. Unlike the normal approximation, it holds for few runs and for rates of 0 and 1. */
export function wilsonInterval(passed: number, planned: number): Interval {
  const square = Z_95 ** 2;
  const centre = (passed + square / 2) / (planned + square);
  const radius = (Z_95 * Math.sqrt((passed * (planned - passed)) / planned + square / 4)) / (planned + square);
  return { low: passed === 0 ? 0 : centre - radius, high: passed === planned ? 1 : centre + radius };
}

/** The pass rates of the trivial agents, on the suite's first seeds and under its step cap. */
export interface Baselines {
  readonly seeds: number;
  readonly idle: number;
  readonly random: number;
}

export function baselinesOf(task: TaskName, ranges: SeedRanges, maxSteps: number): Baselines {
  const seeds: string[] = [];
  for (const seed of eachSeed(ranges)) if (seeds.push(seed) === MAX_BASELINE_SEEDS) break;
  const rate = (policy: Policy): number =>
    seeds.filter((seed) => judge(rehearse(task, seed, policy, maxSteps)).verdict.taskCompleted).length / seeds.length;
  return { seeds: seeds.length, idle: rate(policies.idle), random: rate(policies.random) };
}
