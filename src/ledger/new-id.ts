import { randomFillSync } from 'node:crypto';
import { ulid } from 'ulid';

// By default ulid asks the system for each character, which costs more than the rest of an append.
const pool = new Uint8Array(4096);
let used = pool.length;

function random(): number {
  if (used === pool.length) {
    randomFillSync(pool);
    used = 0;
  }
  return (pool[used++] as number) / 256;
}

export function newId(): string {
  return ulid(Date.now(), random);
}
