import type { Problem, ProblemCode } from '../audit/verify/problem.ts';
import { inline, print } from './output.ts';

const MAX_SHOWN_PER_CODE = 10;
const DERIVED: readonly ProblemCode[] = ['projection-mismatch', 'tree-node-mismatch', 'schema-changed'];

function adviceFor(problems: readonly Problem[], of: 'ledger' | 'bundle'): string {
  if (of === 'bundle') return 'Rely on nothing in this bundle. Keep it, and take this up with whoever gave it to you.';
  if (problems.every(({ code }) => code === 'untrusted-key'))
    return 'Nothing else is wrong, but only a trusted key makes that mean anything.';
  if (problems.every(({ code }) => DERIVED.includes(code)))
    return 'The events are intact. "vouchlog rebuild" derives the rest from them again.';
  return 'Keep this copy as evidence. To go on recording, put a sound copy back or run "vouchlog recover".';
}

export async function printProblems(problems: readonly Problem[], of: 'ledger' | 'bundle' = 'ledger'): Promise<void> {
  const lines = [...new Set(problems.map(({ code }) => code))].flatMap((code) => {
    const all = problems.filter((problem) => problem.code === code);
    const shown = all.slice(0, MAX_SHOWN_PER_CODE).map(({ message }) => `${code}: ${inline(message)}`);
    return all.length > shown.length ? [...shown, `${code}: and more; --json lists up to 100.`] : shown;
  });
  await print(['NOT VERIFIED', ...lines.map((line) => `  ${line}`), adviceFor(problems, of)].join('\n'));
}
