import { access, constants, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf, VouchlogError } from '../errors.ts';
import { receiptPathOf } from './candidate.ts';
import { requireFindingsName } from './findings/findings-file.ts';

export interface Outputs {
  readonly findings?: string | undefined;
  readonly out?: string | undefined;
}

export function outputPaths({ findings, out }: Outputs): string[] {
  return [findings ?? [], out === undefined ? [] : [out, receiptPathOf(out)]].flat();
}

/** Fails now, and not after hours of inference. */
export async function requireWritable(outputs: Outputs): Promise<void> {
  if (outputs.findings !== undefined) requireFindingsName(outputs.findings);
  for (const path of outputPaths(outputs)) {
    try {
      await access(`${dirname(path)}/`, constants.W_OK);
      if (path === '' || (await stat(path).catch(() => null))?.isDirectory()) throw new Error('it is a folder');
    } catch (cause) {
      throw new VouchlogError('unwritable-file', `Cannot write ${path}: ${messageOf(cause)}`, { cause });
    }
  }
}
