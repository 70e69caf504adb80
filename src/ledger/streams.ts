import { RUN_PREFIX } from '../run/run-stream.ts';

export { RUN_PREFIX };
export const CONTROL_STREAM = 'vouchlog/control';
export const SUITE_PREFIX = 'suite/';
export const ERASURE_PREFIX = 'erasure/';

const RESERVED_STREAM = /^(?:vouchlog|run|suite|erasure)\//;
const RESERVED_TYPE =
  /^(?:ledger|key|content|suite|run|authorization|evidence|config|requests|review|call|weights|identity|daemon|attempt|reply|episode|frame|action|oracle)\..*@\d+$/;

/** Only the product writes these streams, and only they are read as its history. */
export function isReservedStream(stream: string): boolean {
  return RESERVED_STREAM.test(stream);
}

export function isReservedType(type: string): boolean {
  return RESERVED_TYPE.test(type);
}
