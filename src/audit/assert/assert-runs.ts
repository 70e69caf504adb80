import { VouchlogError } from '../../errors.ts';
import { type AssertOptions, type AssertSource, checkRuns } from './check-runs.ts';
import type { Assertion } from './failure.ts';
import { asText } from './report.ts';

/** `vouchlog assert` for node:test and other runners: rejects with the field-level differences unless it holds. */
export async function assertRuns(ledger: AssertSource, options: AssertOptions = {}): Promise<Assertion> {
  const assertion = await checkRuns(ledger, options);
  if (assertion.ok) return assertion;
  throw new VouchlogError('assertion-failed', asText(assertion));
}
