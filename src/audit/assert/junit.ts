import builder, { type Builder } from 'junit-report-builder';
import { inline } from '../../inline.ts';
import type { Assertion, Failure } from './failure.ts';

/** One test case for each run, and one for what failed of the selection as a whole. */
export function asJunit({ failures, runs }: Assertion): string {
  // The package declares CommonJS types for its ES module.
  const report = (builder as unknown as Builder).newBuilder();
  const suite = report.testSuite().name('vouchlog assert');
  const add = (className: string, name: string, found: readonly Failure[]): void => {
    const testCase = suite.testCase().className(className).name(name);
    const lines = found.map(({ message }) => inline(message));
    if (found[0]) testCase.failure(lines[0], found[0].check).stacktrace(lines.join('\n'));
  };
  if (failures.length > 0) add('vouchlog', 'selection', failures);
  for (const run of runs) add(`vouchlog.${run.kind}`, run.run, run.failures);
  return `${report.build()}\n`;
}
