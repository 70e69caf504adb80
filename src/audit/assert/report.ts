import { inline } from '../../inline.ts';
import { counted } from '../../run/narrate.ts';
import type { AssertedRun, Assertion, Failure } from './failure.ts';

// A terminal and a job summary show this much; JSON and JUnit hold everything.
const MAX_RUNS = 50;
const MAX_FAILURES = 20;

function headline({ ok, runs }: Assertion): string {
  if (ok) return `The assertion holds for ${counted(runs.length, 'run')}.`;
  const failing = runs.filter((run) => !run.ok).length;
  return failing > 0 ? `The assertion fails for ${failing} of ${counted(runs.length, 'run')}.` : 'The assertion fails.';
}

function capped<T>(
  items: readonly T[],
  limit: number,
  lines: (item: T) => string[],
  more: (count: number) => string,
): string[] {
  return [...items.slice(0, limit).flatMap(lines), ...(items.length > limit ? [more(items.length - limit)] : [])];
}

/** Failing runs first. `bullet` writes one line of a list at a depth. */
function outline({ failures, runs }: Assertion, bullet: (text: string, depth: number) => string): string[] {
  const listed = (found: readonly Failure[], depth: number): string[] =>
    capped(
      found,
      MAX_FAILURES,
      ({ message }) => [bullet(message, depth)],
      (count) => bullet(`and ${count} more`, depth),
    );
  const told = ({ ok, run, kind, outcome, failures }: AssertedRun): string[] => [
    bullet(`${ok ? 'ok' : 'FAIL'} ${run} (${kind}, ${outcome})`, 0),
    ...listed(failures, 1),
  ];
  const ordered = runs.toSorted((a, b) => Number(a.ok) - Number(b.ok));
  return [...listed(failures, 0), ...capped(ordered, MAX_RUNS, told, (count) => bullet(`and ${count} more runs`, 0))];
}

export function asText(assertion: Assertion): string {
  return [...outline(assertion, (text, depth) => '  '.repeat(depth) + inline(text)), headline(assertion)].join('\n');
}

export function asMarkdown(assertion: Assertion): string {
  const literal = (text: string): string => inline(text).replace(/[!-/:-@[-`{-~]/g, '\\$&');
  const list = outline(assertion, (text, depth) => `${'  '.repeat(depth)}- ${literal(text)}`);
  return `\n### vouchlog: ${headline(assertion)}\n\n${list.join('\n')}\n`;
}
