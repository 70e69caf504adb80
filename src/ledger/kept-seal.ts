import { VouchlogError } from '../errors.ts';
import { readInput } from '../files.ts';
import { decodeText, parseJson } from '../proof/parse-json.ts';
import { parseSeal, type Seal } from '../proof/seal.ts';

/** Reads a seal as people keep one: the output of `seal` or `seal --json`, with any line ends. Checks no signature. */
export function keptSeal(text: string): Seal {
  const note = text.trimStart().startsWith('{') ? (parseJson(text) as { seal?: unknown }).seal : text;
  const seal =
    typeof note === 'string' &&
    parseSeal(
      `${note
        .trim()
        .split('\n')
        .map((line) => line.trim())
        .join('\n')}\n`,
    );
  if (seal) return seal;
  throw new VouchlogError(
    'invalid-input',
    'The given seal is malformed. Expected the whole output of "vouchlog seal".',
  );
}

export async function readSealFile(path: string): Promise<Seal> {
  return keptSeal(decodeText(await readInput(path, 'seal', 1024 * 1024)));
}
