import type { Command } from 'commander';
import { hashToBase64 } from '../../proof/merkle.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { printJson, write } from '../output.ts';
import { withReading } from '../with-ledger.ts';

export function define(command: Command): void {
  withExamples(
    withLedger(command).addOption(jsonOption()),
    'vouchlog seal > this-quarter.seal',
    'vouchlog verify --extends this-quarter.seal    # later, on any machine',
  ).action(async (flags: LedgerFlags & JsonFlag) => {
    const { seal, control } = await withReading(flags, (ledger) => ledger.view());
    const { origin, size, root, note } = seal;
    await (flags.json
      ? printJson({ origin, size, root: hashToBase64(root), key: control.key.text, seal: note })
      : write(note));
  });
}
