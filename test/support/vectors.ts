import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from './cli.ts';

export const sharedPath = (path: string) => join(projectRoot, '..', 'shared', path);

/** Options for a test that reads public files from beside the checkout: it skips visibly where they are absent. */
export function needsShared(path: string): { skip: string | false } {
  return { skip: existsSync(sharedPath(path)) ? false : `../shared/${path} is absent` };
}

export const vector = (path: string) => readFileSync(sharedPath(`vectors/${path}`), 'utf8');
