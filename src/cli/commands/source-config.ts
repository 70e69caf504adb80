import type { Command } from 'commander';
import type { CandidateFiles } from '../../review/candidate.ts';
import { withExamples } from '../options.ts';
import { type RunFlags, withRunFlags } from '../review/flags.ts';
import { runReview } from '../review/run-review.ts';

export function define(command: Command): void {
  command
    .requiredOption('--config <file>', 'the candidate JSON configuration')
    .requiredOption('--schema <file>', 'the JSON Schema that it must meet')
    .requiredOption('--out <file>', 'where it goes if it passes, with <out>.receipt.json beside it');
  withExamples(
    withRunFlags(command),
    'vouchlog source-config --auth auth.json --config candidate.json --schema config.schema.json --out config.json src',
  ).action((paths: string[], flags: RunFlags & CandidateFiles) => runReview(command, paths, flags, flags));
}
