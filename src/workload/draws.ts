import { sha256 } from '../proof/sha256.ts';

export const WORKLOAD_VERSION = 1;

/** Each draw has a label of its own, so the order in which they are made does not matter. */
export interface Draws {
  /** A whole number from 0 to `bound - 1`. */
  below(label: string, bound: number): number;
  shuffle<Item>(label: string, items: readonly Item[]): Item[];
}

export function drawsFor(task: string, seed: string): Draws {
  const digest = (label: string): string => sha256(`vouchlog/task@${WORKLOAD_VERSION}\n${task}\n${seed}\n${label}`);
  return {
    below: (label, bound) => Number.parseInt(digest(label).slice(0, 12), 16) % bound,
    shuffle: (label, items) =>
      items
        .map((item, index) => ({ item, key: digest(`${label}/${index}`) }))
        .sort((left, right) => (left.key < right.key ? -1 : 1))
        .map(({ item }) => item),
  };
}
