import type { Command } from 'commander';
import { VouchlogError } from '../../errors.ts';
import { readSealFile } from '../../ledger/kept-seal.ts';
import { proveEvent, proveExtension } from '../../ledger/prove.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, wholeNumber, withExamples, withLedger } from '../options.ts';
import { printJson, write } from '../output.ts';
import { withReading } from '../with-ledger.ts';

export function define(command: Command): void {
  withExamples(
    withLedger(command)
      .argument('[seq]', 'the position of the event, as "vouchlog events" shows it', wholeNumber)
      .option('--extends <sealfile>', 'instead, print the consistency proof from that seal to the current one')
      .addOption(jsonOption()),
    'vouchlog prove 42 > 42.tlog-proof',
    'vouchlog prove 42 --json    # with the leaf that it proves',
    'vouchlog prove --extends last-quarter.seal --json',
  ).action(async (seq: number | undefined, flags: LedgerFlags & JsonFlag & { extends?: string }) => {
    if ((seq === undefined) === (flags.extends === undefined))
      throw new VouchlogError('invalid-input', 'Give either the seq of an event, or --extends.');
    const earlier = flags.extends === undefined ? undefined : await readSealFile(flags.extends);
    const result = await withReading<{ proof: string }>(flags, (ledger) =>
      earlier ? proveExtension(ledger, earlier.note) : proveEvent(ledger, seq as number),
    );
    await (flags.json ? printJson(result) : write(result.proof));
  });
}
