import { note } from './output.ts';

const EVERY_MS = 2000;

/** Says on standard error how far long work has come. Work that ends soon says nothing. */
export function meter(doing: string): (done: number, total: number) => void {
  let last = performance.now();
  return (done, total) => {
    if (performance.now() - last < EVERY_MS) return;
    last = performance.now();
    note(`${doing}: ${done} of ${total} events`);
  };
}
