import type { Command } from 'commander';
import { VouchlogError } from '../../errors.ts';
import { type Checkpoint, checkpoint } from '../../review/checkpoint.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { inline, print, printJson } from '../output.ts';
import { type InputFlags, inputsOf, withDiff, withInputs } from '../review/flags.ts';
import { withReading } from '../with-ledger.ts';

type Flags = Partial<InputFlags> & LedgerFlags & JsonFlag;

export function define(command: Command): void {
  command
    .argument('<run>', 'a run id, the start of one, or "latest"')
    .option('--auth <file>', 'also compare the controls that this authorization and the paths would give');
  withLedger(withDiff(withInputs(command)))
    .option('--config <file>', 'as for source-config')
    .option('--schema <file>', 'as for source-config')
    .option('--out <file>', 'as for source-config; nothing is written')
    .addOption(jsonOption());
  withExamples(command, 'vouchlog checkpoint latest', 'vouchlog checkpoint 01JABC --auth auth.json src --json').action(
    async (run: string, paths: string[], flags: Flags) => {
      const { auth, root, diff, modelsDir, config, schema, out } = flags;
      if (auth === undefined && (paths[0] ?? root ?? diff ?? modelsDir ?? config) !== undefined) {
        throw new VouchlogError('invalid-input', 'Paths and other controls can be compared only with --auth.');
      }
      if ((config === undefined) !== (schema === undefined)) {
        throw new VouchlogError('invalid-input', 'Give --config and --schema together.');
      }
      const inputs = auth === undefined ? undefined : await inputsOf(paths, { ...flags, auth });
      const files = config && schema ? { config, schema, out } : undefined;
      const found = await withReading(flags, (ledger) => checkpoint(ledger, run, inputs, files));
      await (flags.json ? printJson(found) : print(told(found, inputs !== undefined)));
      process.exitCode = found.valid ? 0 : 1;
    },
  );
}

function told({ run, valid, reason, message, done, total }: Checkpoint, compared: boolean): string {
  const answered = `${done} of ${total} requests have an accepted reply.`;
  if (!valid) return `${inline(`${reason}: ${message}`)}\n${answered}`;
  return `Run ${run} can be resumed with ${compared ? 'these' : 'its own'} controls.\n${answered}`;
}
