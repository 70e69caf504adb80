import { hash } from 'node:crypto';

/** The draws of workload version 1. */
export class Dice {
  readonly #prefix: string;

  constructor(task: string, seed: string) {
    this.#prefix = ['vouchlog/task@1', task, seed, ''].join('\n');
  }

  roll(label: string, sides: number): number {
    return Number(BigInt(`0x${hash('sha256', this.#prefix + label).slice(0, 12)}`) % BigInt(sides));
  }

  /** An item's place is the number of items with a smaller digest. */
  arrange<Item>(label: string, items: readonly Item[]): Item[] {
    const digests = items.map((_, index) => hash('sha256', `${this.#prefix}${label}/${index}`));
    const arranged = [...items];
    digests.forEach((digest, index) => {
      arranged[digests.filter((other) => other < digest).length] = items[index] as Item;
    });
    return arranged;
  }
}
