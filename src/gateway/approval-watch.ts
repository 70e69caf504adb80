import { threadsWarning } from '../ollama/threads-warning.ts';
import type { ModelAuthorization } from '../run/authorization.ts';
import type { Approval } from './approvals.ts';

const HOUR_MS = 60 * 60 * 1000;

const NOTICE_PERIODS = [
  [0, 'has expired, and its calls are refused'],
  [HOUR_MS, 'expires within an hour'],
  [24 * HOUR_MS, 'expires within a day'],
  [7 * 24 * HOUR_MS, 'expires within a week'],
] as const;

/** Says what an operator should know about each approval, once. */
export class ApprovalWatch {
  readonly #said = new Set<string>();

  newWarnings(approvals: readonly Approval[], now: number): string[] {
    const warnings = approvals
      .flatMap(({ document }) =>
        [expiryWarning(document, now), threadsWarning(document.execution.threads)].flatMap((warning) =>
          warning ? `Warning: ${document.model.tag}: ${warning}` : [],
        ),
      )
      .filter((warning) => !this.#said.has(warning));
    for (const warning of warnings) this.#said.add(warning);
    return warnings;
  }
}

function expiryWarning({ expiresAt }: ModelAuthorization, now: number): string | undefined {
  const period = NOTICE_PERIODS.find(([ms]) => Date.parse(expiresAt) - now <= ms);
  return period && `the approval ${period[1]} (expiresAt ${expiresAt}). Renew it and reload.`;
}
