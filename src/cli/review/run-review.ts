import type { Command } from 'commander';
import { requireLabels } from '../../inference/journal.ts';
import { locationOf } from '../../ledger/open-store.ts';
import type { CandidateFiles } from '../../review/candidate.ts';
import { conductReview } from '../../review/conduct-review.ts';
import { planReview } from '../../review/plan-review.ts';
import { besideLedger, prepareReview } from '../../review/prepare-review.ts';
import type { Outcome } from '../../run/outcome.ts';
import { note, printJson } from '../output.ts';
import { stoppedExitCode, stopSignal } from '../stop-signal.ts';
import { ledgerOptions, withRecording } from '../with-ledger.ts';
import { inputsOf, type RunFlags } from './flags.ts';
import { printPlan } from './print-plan.ts';
import { resumeCommand } from './resume-command.ts';
import { ReviewDisplay } from './review-display.ts';

/** The action of `review`, and with `files` that of `source-config`. */
export async function runReview(
  command: Command,
  paths: string[],
  flags: RunFlags,
  files?: CandidateFiles,
): Promise<void> {
  const inputs = besideLedger({ location: locationOf(ledgerOptions(flags)) }, await inputsOf(paths, flags), files);
  if (flags.plan) {
    const plan = await planReview(inputs, files);
    await (flags.json ? printJson(plan) : printPlan(plan));
    process.exitCode = plan.refusal || plan.violations.length > 0 ? 1 : 0;
    return;
  }
  // All input is read before the ledger is opened, so that a typing error creates nothing.
  requireLabels(flags.label ?? {});
  const prepared = await prepareReview(inputs, files);
  const display = new ReviewDisplay(prepared, flags.json ?? false);
  await withRecording(
    flags,
    async (ledger) => {
      const signal = stopSignal();
      const result = await conductReview(ledger, prepared, {
        endpoint: flags.endpoint,
        resume: flags.resume,
        labels: flags.label,
        signal,
        onProgress: (progress) => display.progress(progress),
        onAnswer: (answer) => display.answer(answer),
      });
      const { run, outcome, final } = result.receipt;
      await display.end(result);
      if (!final) note(`To continue: ${resumeCommand(command.parent?.args ?? [], run, ledger.location)}`);
      if (flags.json) await printJson(result.receipt);
      process.exitCode = exitCodeOf(outcome, signal);
    },
    { create: flags.resume === undefined },
  );
}

function exitCodeOf(outcome: Outcome, signal: AbortSignal): number {
  if (outcome === 'incomplete' && signal.aborted) return stoppedExitCode(signal);
  return outcome === 'passed' ? 0 : outcome === 'refused' ? 3 : 1;
}
