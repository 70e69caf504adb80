import type { Command } from 'commander';
import { type ComparedRun, diffRuns } from '../../audit/runs/diff-runs.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { inline, print, printJson } from '../output.ts';
import { withReading } from '../with-ledger.ts';

function heading(sign: string, { run, outcome, binding }: ComparedRun): string {
  return `${sign} ${run} ${outcome}${binding ? '' : ' (stopped before all of its controls were recorded)'}`;
}

export function define(command: Command): void {
  withExamples(
    withLedger(command)
      .argument('<before>', 'a run id, the start of one, or "latest"')
      .argument('<after>', 'the run to compare it with')
      .addOption(jsonOption()),
    'vouchlog diff 01JABC latest',
  ).action(async (first: string, second: string, flags: LedgerFlags & JsonFlag) => {
    const diff = await withReading(flags, (ledger) => diffRuns(ledger, first, second));
    const side = (sign: string, value: unknown): string[] =>
      value === null ? [] : [`  ${sign} ${JSON.stringify(value)}`];
    const changes = diff.changed.flatMap(({ field, before, after }) => [
      field,
      ...side('-', before),
      ...side('+', after),
    ]);
    const lines = [heading('-', diff.before), heading('+', diff.after), '', ...changes];
    if (changes.length === 0) lines.push('No control differs.');
    await (flags.json ? printJson(diff) : print(lines.map(inline).join('\n')));
  });
}
