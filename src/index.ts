export { type ErrorCode, VouchlogError } from './errors.ts';
export type { Json } from './proof/canonical-json.ts';
