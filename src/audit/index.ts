export { type BundleVerification, verifyBundle, verifyReader } from './bundle-check.ts';
export { type BundleOptions, bundleOf, type PlannedBundle } from './bundle-of.ts';
export { openReader } from './open-reader.ts';
export type { RunFilter } from './run-filter.ts';
export { type RunSelection, selectRuns } from './select-runs.ts';
