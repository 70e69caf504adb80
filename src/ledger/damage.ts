import { VouchlogError } from '../errors.ts';

/** Damage met in passing. `finding` is what `verify` reports; the message adds what to do next. */
export class Damage extends VouchlogError {
  readonly finding: string;

  constructor(finding: string, cause?: unknown) {
    super('integrity-broken', `${finding} Run "vouchlog verify" to locate the damage.`, { cause });
    this.finding = finding;
  }
}
