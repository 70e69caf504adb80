import type { Command } from 'commander';
import { type Replay, replay } from '../../audit/replay/replay.ts';
import { exitCodes } from '../../errors.ts';
import { counted } from '../../run/narrate.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { inline, print, printJson } from '../output.ts';
import { withReading } from '../with-ledger.ts';

function told({ run, outcome, steps, requests, retained, erasures }: Replay): string[] {
  const { gone } = retained;
  const lost = `requests ${gone.requests}, replies ${gone.replies}`;
  const width = String(steps.length).length;
  const source = requests.from === 'files' ? 'the files' : 'retained content';
  return [
    ...steps.map(({ version, text }) => `${String(version).padStart(width)}  ${text}`),
    '',
    `Run ${run}: all ${counted(steps.length, 'event')} follow the rules, and give the outcome "${outcome}".`,
    requests.reason
      ? `No request was rebuilt: ${requests.reason}.`
      : `Rebuilt ${counted(requests.rebuilt, 'request')} from ${source}, byte for byte.`,
    ...requests.changed.map((change) => `  ${change}`),
    ...(retained.requests > 0 ? [`Retained requests that hold the recorded options: ${retained.requests}.`] : []),
    ...(retained.replies > 0 ? [`Retained replies that give the recorded verdict: ${retained.replies}.`] : []),
    ...erasures.map(({ time, by, reason }) => `Content was erased on ${time} by ${by}: ${reason}`),
    ...(gone.requests + gone.replies > 0 ? [`Retained, but not here, so no longer rechecked: ${lost}.`] : []),
  ];
}

export function define(command: Command): void {
  withExamples(
    withLedger(command)
      .argument('<run>', 'a run id, the start of one, or "latest"')
      .option('--root <dir>', 'also rebuild each request from the files in this folder; exit 1 if they differ')
      .option('--config <file>', 'the candidate of a source-config run, if it was not retained')
      .addOption(jsonOption()),
    'vouchlog replay latest',
    'vouchlog replay 01JABC --root . --ledger audit.bundle --key team.vkey',
  ).action(async (run: string, flags: LedgerFlags & JsonFlag & { root?: string; config?: string }) => {
    const result = await withReading(flags, (ledger) => replay(ledger, run, flags));
    if (!result.ok) process.exitCode = exitCodes['assertion-failed'];
    await (flags.json ? printJson(result) : print(told(result).map(inline).join('\n')));
  });
}
