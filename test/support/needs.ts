import which from 'which';

/**
 * Options for `test` or `describe`: `test('…', needs('ollama'), …)` skips visibly unless every program is on PATH.
 * Under CI a missing program is a failure, so that no test is lost unnoticed.
 */
export function needs(...programs: string[]): { skip: string | false } {
  const missing = programs.filter((program) => which.sync(program, { nothrow: true }) === null).join(', ');
  if (missing && process.env.CI) throw new Error(`CI is set, so tests may not skip, but PATH lacks: ${missing}`);
  return { skip: missing ? `not on PATH: ${missing}` : false };
}
