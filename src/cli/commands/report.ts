import { type Command, InvalidArgumentError } from 'commander';
import { exitCodes } from '../../errors.ts';
import { writeOutput } from '../../files.ts';
import { counted } from '../../run/narrate.ts';
import { renderReport } from '../../web/render-report.ts';
import { type FilterFlags, filterOf, withFilters } from '../filters.ts';
import { meter } from '../meter.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { inline, print, printJson } from '../output.ts';
import { withReading } from '../with-ledger.ts';

interface Flags extends LedgerFlags, FilterFlags, JsonFlag {
  readonly out: string;
  readonly content?: boolean;
}

/** A browser goes by the ending, and a slip must not put the report in place of the ledger. */
function htmlPath(path: string): string {
  if (!/\.html?$/i.test(path)) throw new InvalidArgumentError('Expected a name that ends in .html.');
  return path;
}

export function define(command: Command): void {
  withLedger(command)
    .requiredOption('--out <file.html>', 'the file to write', htmlPath)
    .option('--content', 'also show the replies that the runs retained; a later erasure cannot reach the file')
    .addOption(jsonOption());
  withExamples(
    withFilters(command),
    'vouchlog report --out report.html',
    'vouchlog report --since 2027-01-01 --until 2027-03-31 --outcome refused,failed --out first-quarter.html',
  ).action(async (flags: Flags) => {
    const { out, content } = flags;
    const options = { filter: await filterOf(flags), content, onProgress: meter('Verifying') };
    const { html, ok, runs, problems } = await withReading(flags, (ledger) => renderReport(ledger, options));
    await writeOutput(out, html);
    if (!ok) process.exitCode = exitCodes['integrity-broken'];
    if (flags.json) await printJson({ ok, out, runs, problems });
    else if (ok) await print(`Wrote ${counted(runs, 'run')} to ${inline(out)}.`);
    else await print(`NOT VERIFIED. ${inline(problems[0] ?? '')}\n${inline(out)} shows the failure and no run.`);
  });
}
