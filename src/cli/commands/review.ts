import type { Command } from 'commander';
import { withExamples } from '../options.ts';
import { type RunFlags, withDiff, withRunFlags } from '../review/flags.ts';
import { runReview } from '../review/run-review.ts';

export function define(command: Command): void {
  withExamples(
    withDiff(withRunFlags(command)),
    'vouchlog review --auth auth.json src',
    'vouchlog review --auth auth.json --plan src',
    'vouchlog review --auth auth.json --diff origin/main --findings review.sarif',
    'vouchlog review --auth auth.json --resume latest src',
  ).action((paths: string[], flags: RunFlags) => runReview(command, paths, flags));
}
