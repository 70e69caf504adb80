import { formatPatch, OMIT_HEADERS, type StructuredPatch, structuredPatch } from 'diff';
import type { LineRange } from './evidence.ts';

const CONTEXT_LINES = 10;
/** The search takes time in the square of this number. */
const MAX_CHANGED_LINES = 3000;

const patch = (before: string, after: string): StructuredPatch => structuredPatch('', '', before, after);

/** Unified hunks. Part of the prompt: the same two texts must give the same hunks for ever. */
export function hunksOf(before: string, after: string): { text: string; lines?: LineRange } {
  if (before === after) return { text: '' };
  const limits = { context: CONTEXT_LINES, maxEditLength: MAX_CHANGED_LINES };
  const shortest = before && after ? structuredPatch('', '', before, after, '', '', limits) : patch(before, after);
  const patches = shortest ? [shortest] : [patch(before, ''), patch('', after)];
  const text = patches.map((each) => formatPatch(each, OMIT_HEADERS)).join('');
  const hunks = patches.flatMap((each) => each.hunks).filter(({ newLines }) => newLines > 0);
  const [first, last] = [hunks[0], hunks.at(-1)];
  return first && last ? { text, lines: { from: first.newStart, to: last.newStart + last.newLines - 1 } } : { text };
}
