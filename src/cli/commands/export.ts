import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { caveats } from '../../audit/bundle/selection.ts';
import { type Exported, type ExportOptions, exportFormats, exportLedger } from '../../audit/export/export-ledger.ts';
import { requireApart } from '../../audit/export/write-stream.ts';
import { writeOutput } from '../../files.ts';
import { readSealFile } from '../../ledger/kept-seal.ts';
import { counted } from '../../run/narrate.ts';
import { type FilterFlags, filterOf, withFilters } from '../filters.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { note, printJson } from '../output.ts';
import { withReading } from '../with-ledger.ts';

interface Flags
  extends LedgerFlags,
    FilterFlags,
    JsonFlag,
    Pick<ExportOptions, 'format' | 'out' | 'content' | 'extends'> {
  readonly sealOut?: string;
}

function told(result: Exported): string {
  if (result.format === 'attestation')
    return `Wrote ${counted(result.runs, 'attestation')} of the type ${result.predicateType} to ${result.out}.`;
  const wrote = `Wrote ${counted(result.events, 'event')} to ${result.out}.`;
  if (result.format === 'leaves') return wrote;
  const advice = '\nThe private key is not here to sign it, so "vouchlog verify" takes it only with --allow-unsigned.';
  return `${wrote} ${caveats[result.selection]}${result.selection === 'unsigned' ? advice : ''}`;
}

export function define(command: Command): void {
  withExamples(
    withFilters(withLedger(command))
      .argument('[run...]', 'run ids, their starts, or "latest" (default: the whole ledger)')
      .addOption(new Option('--format <format>', 'what to write').choices(exportFormats).default('bundle'))
      .requiredOption('--out <file>', 'the file to write')
      .option('--content', 'bundle: also include retained evidence, prompts and replies')
      .option('--extends <sealfile>', 'bundle: let a selection show that it extends this earlier seal')
      .option('--seal-out <file>', 'also write the seal that the export stands under')
      .addOption(jsonOption()),
    'vouchlog export --since 2026-Q1 --until 2026-Q1 --format bundle --out q1.bundle',
    'vouchlog export --format leaves --out leaves.ndjson --seal-out seal.txt',
    'vouchlog export latest --format attestation --out receipt.dsse.json',
  ).action(async (runs: string[], flags: Flags) => {
    const { format, out, content, sealOut } = flags;
    if (sealOut !== undefined && resolve(sealOut) === resolve(out))
      command.error('error: --out and --seal-out name the same file');
    const filter = await filterOf(flags);
    const earlier = flags.extends === undefined ? undefined : await readSealFile(flags.extends);
    const result = await withReading(flags, (ledger) => {
      requireApart(ledger, out, [flags.extends, flags.key]);
      if (sealOut !== undefined) requireApart(ledger, sealOut, [flags.key]);
      return exportLedger(ledger, { runs, filter, format, out, content, extends: earlier?.note });
    });
    if (sealOut !== undefined) await writeOutput(sealOut, result.seal);
    if (flags.json) await printJson(result);
    else note(told(result));
  });
}
