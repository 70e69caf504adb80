import { VouchlogError } from '../errors.ts';
import { type Refusal, type RefusalCode, refusal, type Stage } from '../run/refusal.ts';

/** Evidence that cannot be collected or planned. A review records it as its refusal; to other callers it is bad input. */
export class Refused extends VouchlogError {
  readonly refusal: Refusal;

  constructor(code: RefusalCode, stage: Stage, message: string) {
    super('invalid-input', message);
    this.refusal = refusal(code, stage, message);
  }
}
