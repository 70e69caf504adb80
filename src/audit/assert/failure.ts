import diff from 'microdiff';

export interface Failure {
  readonly check: 'selection' | 'outcome' | 'auth' | 'covers' | 'expect' | 'snapshot' | 'error';
  /** One sentence, which includes the three fields below. */
  readonly message: string;
  /** The path in the receipt. A side on which it is absent is left out. */
  readonly field?: string;
  readonly expected?: unknown;
  readonly actual?: unknown;
}

export interface AssertedRun {
  readonly run: string;
  readonly kind: string;
  readonly outcome: string;
  readonly ok: boolean;
  readonly failures: readonly Failure[];
}

export interface Assertion {
  readonly ok: boolean;
  /** Those of no one run, such as an empty selection. */
  readonly failures: readonly Failure[];
  readonly runs: readonly AssertedRun[];
}

const MAX_SHOWN = 200;

function shown(value: unknown): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN).toWellFormed()}…` : text;
}

export function difference(check: Failure['check'], field: string, expected: unknown, actual: unknown): Failure {
  return { check, message: `${field}: expected ${shown(expected)}, found ${shown(actual)}`, field, expected, actual };
}

export function differences(check: Failure['check'], expected: object, actual: object): Failure[] {
  return diff(expected, actual, { cyclesFix: false }).map((change) =>
    difference(
      check,
      change.path.join('.'),
      'oldValue' in change ? change.oldValue : undefined,
      'value' in change ? change.value : undefined,
    ),
  );
}
