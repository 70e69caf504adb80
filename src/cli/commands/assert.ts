import { appendFile } from 'node:fs/promises';
import { type Command, InvalidArgumentError } from 'commander';
import { checkRuns } from '../../audit/assert/check-runs.ts';
import type { Assertion } from '../../audit/assert/failure.ts';
import { asMarkdown, asText } from '../../audit/assert/report.ts';
import { requireApart } from '../../audit/export/write-stream.ts';
import { exitCodes, messageOf, VouchlogError } from '../../errors.ts';
import { readInput, writeOutput } from '../../files.ts';
import { locationOf } from '../../ledger/open-store.ts';
import { counted } from '../../run/narrate.ts';
import { type FilterFlags, filterOf, withFilters } from '../filters.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, splitPair, withExamples, withLedger } from '../options.ts';
import { note, print, printJson } from '../output.ts';
import { ledgerOptions, withReading } from '../with-ledger.ts';

interface Flags extends LedgerFlags, FilterFlags, JsonFlag {
  readonly auth?: string;
  readonly covers?: string[];
  readonly diff?: string;
  readonly root?: string;
  readonly expect?: Record<string, string>;
  readonly snapshot?: string;
  readonly update?: boolean;
  readonly junit?: string;
}

function expectation(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [path, value] = splitPair(text);
  if (Object.hasOwn(earlier, path)) throw new InvalidArgumentError(`${path} is expected twice.`);
  return { ...earlier, [path]: value };
}

export function define(command: Command): void {
  withExamples(
    withFilters(withLedger(command))
      .argument('[run...]', 'run ids, their starts, or "latest" (default: every run that meets the filters)')
      .option('--auth <file>', 'the authorization that the runs must have run under')
      .option('--covers <path...>', 'these files and folders, as they are now, must be what was reviewed')
      .option('--diff <base>', 'the change from this git revision to HEAD must be what was reviewed')
      .option('--root <dir>', 'the folder that the review took as its root')
      .option(
        '--expect <path=value...>',
        'a value in the receipt; unless outcome is one, it must be passed',
        expectation,
      )
      .option('--snapshot <file>', 'the receipts, without ids and times, must be those in this file')
      .option('--update', 'write the snapshot instead')
      .option('--junit <file>', 'also write the result as JUnit XML')
      .addOption(jsonOption()),
    'vouchlog assert latest --auth auth.json --covers src',
    'vouchlog assert --label commit="$GITHUB_SHA" --auth auth.json --diff origin/main --junit report.xml',
    'vouchlog assert latest --expect outcome=refused refusal.code=identity-mismatch',
    'vouchlog assert --kind task --snapshot tasks.snapshot.json --update',
  ).action(async (runs: string[], flags: Flags) => {
    const ledger = { location: locationOf(ledgerOptions(flags)) };
    if (flags.junit !== undefined) requireApart(ledger, flags.junit, [flags.auth, flags.snapshot, flags.key]);
    if (flags.snapshot !== undefined) requireApart(ledger, flags.snapshot, [flags.auth, flags.key]);
    const assertion = await checked(runs, flags).catch(async (error) => {
      // A report from an earlier job must not stand in for one that could not be made.
      await report({ ok: false, failures: [{ check: 'error', message: messageOf(error) }], runs: [] }, flags).catch(
        (unwritten) => note(messageOf(unwritten)),
      );
      throw error;
    });
    if (!assertion.ok) process.exitCode = exitCodes['assertion-failed'];
    await (flags.json ? printJson(assertion) : print(asText(assertion)));
    if (flags.update) note(updated(assertion, flags));
    await report(assertion, flags);
  });
}

function updated({ ok, runs }: Assertion, { snapshot }: Flags): string {
  if (!ok) return `Did not write the snapshot ${snapshot}.`;
  const others = runs.filter(({ outcome }) => outcome !== 'passed').length;
  return `Wrote the snapshot ${snapshot}.${others > 0 ? ` It expects ${counted(others, 'run')} not to pass.` : ''}`;
}

async function checked(runs: readonly string[], flags: Flags): Promise<Assertion> {
  const { auth, covers, diff, root, expect, snapshot, update, junit } = flags;
  const filter = await filterOf(flags);
  const authorization = auth === undefined ? undefined : await readInput(auth, 'authorization');
  const outputs = junit === undefined ? [] : [junit];
  return withReading(flags, (ledger) =>
    checkRuns(ledger, { runs, filter, authorization, covers, diff, root, outputs, expect, snapshot, update }),
  );
}

async function report(assertion: Assertion, { junit }: Flags): Promise<void> {
  if (junit !== undefined) await writeOutput(junit, (await import('../../audit/assert/junit.ts')).asJunit(assertion));
  const summary = process.env.GITHUB_STEP_SUMMARY;
  if (!summary) return;
  await appendFile(summary, asMarkdown(assertion)).catch((cause) => {
    throw new VouchlogError('unwritable-file', `Cannot write the job summary: ${messageOf(cause)}`, { cause });
  });
}
