import { resolve } from 'node:path';
import type { Command } from 'commander';
import { VouchlogError } from '../../errors.ts';
import { readInput } from '../../files.ts';
import type { CandidateFiles } from '../../review/candidate.ts';
import { outputPaths } from '../../review/outputs.ts';
import type { ReviewInputs } from '../../review/prepare-review.ts';
import {
  endpointOption,
  type JsonFlag,
  jsonOption,
  type LabelFlag,
  type LedgerFlags,
  labelOption,
  withLedger,
} from '../options.ts';

export interface InputFlags extends Partial<CandidateFiles> {
  readonly auth: string;
  readonly root?: string;
  readonly diff?: string;
  readonly modelsDir?: string;
  readonly findings?: string;
}

export interface RunFlags extends InputFlags, LedgerFlags, JsonFlag, LabelFlag {
  readonly endpoint: string;
  readonly resume?: string;
  readonly plan?: boolean;
}

export function withInputs(command: Command): Command {
  return command
    .argument('[paths...]', 'files and folders (default: the whole root)')
    .option('--root <dir>', 'the folder that paths and globs are relative to (default: the working folder)')
    .option('--models-dir <dir>', "Ollama's models folder: hash the weights before anything is sent")
    .option('--findings <file>', 'the .json or .sarif file for the findings');
}

export function withDiff(command: Command): Command {
  return command.option('--diff <base>', 'only what HEAD has changed since it left this commit');
}

/** What `review` and `source-config` share. */
export function withRunFlags(command: Command): Command {
  return withLedger(withInputs(command.requiredOption('--auth <file>', 'the authorization')))
    .addOption(endpointOption())
    .option('--resume <run>', 'continue a stopped run, with the same controls')
    .option('--plan', 'show what would be sent and the limits needed; send and record nothing')
    .addOption(labelOption())
    .addOption(jsonOption());
}

export async function inputsOf(paths: readonly string[], flags: InputFlags): Promise<ReviewInputs> {
  const { auth, root, diff, modelsDir, findings, schema, config } = flags;
  // --out may be the candidate itself: it gets the same bytes.
  const distinct = [auth, schema ?? [], outputPaths(flags)].flat().map((path) => resolve(path));
  const twice = distinct.find((path, index) => distinct.indexOf(path) < index);
  const lost = twice ?? (findings && config && resolve(findings) === resolve(config) ? findings : undefined);
  if (lost) throw new VouchlogError('invalid-input', `${lost} is named for two purposes. Give each its own file.`);
  const authorization = await readInput(auth, 'authorization');
  return { authorization, paths, root, modelsDir, findings, diff: diff === undefined ? undefined : { base: diff } };
}
