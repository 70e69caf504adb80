export { openLedger, type Verifiable } from '../open-ledger.ts';
export { type Backup, backup } from './backup.ts';
export type { Problem, ProblemCode } from './problem.ts';
export { type Rebuilt, rebuild } from './rebuild.ts';
export { type Verification, type VerifyOptions, verifyLedger } from './verify-ledger.ts';
