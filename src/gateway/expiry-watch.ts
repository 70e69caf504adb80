import type { Approval } from './approvals.ts';

const HOUR_MS = 60 * 60 * 1000;

const NOTICE_PERIODS = [
  [0, 'has expired, and its calls are refused'],
  [HOUR_MS, 'expires within an hour'],
  [24 * HOUR_MS, 'expires within a day'],
  [7 * 24 * HOUR_MS, 'expires within a week'],
] as const;

/** Says once for each approval that a week, a day, an hour or nothing is left of it. */
export class ExpiryWatch {
  readonly #said = new Set<string>();

  newWarnings(approvals: readonly Approval[], now: number): string[] {
    return approvals.flatMap(({ document: { model, expiresAt } }) => {
      const period = NOTICE_PERIODS.find(([ms]) => Date.parse(expiresAt) - now <= ms);
      const warning =
        period && `The approval of ${model.tag} ${period[1]} (expiresAt ${expiresAt}). Renew it and reload.`;
      if (!warning || this.#said.has(warning)) return [];
      this.#said.add(warning);
      return [warning];
    });
  }
}
