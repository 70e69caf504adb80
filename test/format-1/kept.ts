import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';

export const keptFolder = join(import.meta.dirname, 'kept');

/** The text of each run's receipt, by run. */
export const keptReceipts = new Map(
  readdirSync(join(keptFolder, 'receipts'))
    .sort()
    .map((name) => [basename(name, '.json'), readFileSync(join(keptFolder, 'receipts', name), 'utf8')]),
);

/** The leaves of the whole bundle, in order. */
export const keptLeaves = Array.from(
  readFileSync(join(keptFolder, 'whole.bundle'), 'utf8').matchAll(/^\{"seq":\d+,"event":(.*)\}$/gm),
  ([, leaf]) => leaf,
);
