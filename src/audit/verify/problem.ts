import { Damage } from '../../ledger/damage.ts';

/** In the order of reporting: a cause comes ahead of what may only follow from it. */
const problemCodes = [
  'untrusted-key',
  'seal-invalid',
  'not-extended',
  'selection-unsigned',
  'event-missing',
  'event-unsealed',
  'event-altered',
  'event-malformed',
  'column-mismatch',
  'storage-damaged',
  'version-gap',
  'illegal-history',
  'content-mismatch',
  'tree-node-mismatch',
  'projection-mismatch',
  'schema-changed',
] as const;

export type ProblemCode = (typeof problemCodes)[number];

export interface Problem {
  readonly code: ProblemCode;
  readonly message: string;
  /** The event, or the first of the events, in question. */
  readonly seq?: number;
  /** The last of them, when the damage can only be narrowed to a range. */
  readonly through?: number;
  readonly run?: string;
}

export const MAX_PER_CODE = 100;

/** Keeps the first problems of each kind, so that a wrecked ledger takes no more memory than a sound one. */
export class Problems {
  readonly #byCode = new Map<ProblemCode, Problem[]>();

  add(problem: Problem): void {
    const kept = this.#byCode.get(problem.code) ?? [];
    if (kept.length < MAX_PER_CODE) this.#byCode.set(problem.code, [...kept, problem]);
  }

  /** Runs a check that may itself stumble on damage, which is then reported under `code`. */
  async during<T>(code: ProblemCode, check: () => Promise<T>): Promise<T | undefined> {
    try {
      return await check();
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      if (!this.#byCode.get(code)?.some(({ message }) => message === error.finding))
        this.add({ code, message: error.finding });
      return undefined;
    }
  }

  list(): Problem[] {
    return problemCodes.flatMap((code) =>
      (this.#byCode.get(code) ?? []).toSorted((a, b) => (a.seq ?? -1) - (b.seq ?? -1)),
    );
  }
}

/** "Event 3 is" or "Events 3 to 5 are". */
export function rangeProblem(code: ProblemCode, seq: number, through: number, what: string): Problem {
  return seq === through
    ? { code, message: `Event ${seq} is ${what}.`, seq }
    : { code, message: `Events ${seq} to ${through} are ${what}.`, seq, through };
}
