import { governedCall } from '../inference/governed-call.ts';
import type { Journal } from '../inference/journal.ts';
import { reachDaemon } from '../inference/reach-daemon.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { loadRun, readReceipt } from '../ledger/load-run.ts';
import { Daemon } from '../ollama/daemon.ts';
import type { Receipt } from '../run/receipt-schema.ts';
import { publishCandidate } from './candidate.ts';
import { checkWeights } from './check-weights.ts';
import type { Omission } from './evidence/evidence.ts';
import type { Answer } from './findings/answer.ts';
import { FindingsLog } from './findings/findings-log.ts';
import type { FindingsReport } from './findings/report.ts';
import { openRun } from './open-run.ts';
import type { Shown } from './plan/plan-requests.ts';
import type { PreparedReview } from './prepare-review.ts';

export type ReviewProgress =
  /** `done` requests have an accepted reply already. */
  | { readonly step: 'start'; readonly run: string; readonly done: number; readonly total: number }
  /** In bytes. */
  | { readonly step: 'weights'; readonly done: number; readonly total: number }
  | { readonly step: 'request'; readonly done: number; readonly total: number; readonly shown: readonly Shown[] };

export interface RunOptions {
  /** The Ollama daemon, at a literal loopback address. Default: http://127.0.0.1:11434. */
  readonly endpoint?: string | undefined;
  /** The run to continue: its id, a unique prefix, or `latest`. */
  readonly resume?: string | undefined;
  readonly labels?: Readonly<Record<string, string>> | undefined;
  /** Interrupts the run, which can then be resumed. */
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((progress: ReviewProgress) => void) | undefined;
  /** Gets each answer before the ledger accepts it, and is awaited, so that no crash can lose one. */
  readonly onAnswer?: ((answer: Answer) => unknown) | undefined;
}

export interface ReviewResult {
  readonly receipt: Receipt;
  readonly report: FindingsReport;
  /** The paths that the receipt only counts. */
  readonly omissions: readonly Omission[];
  /** More about a refusal than the ledger may hold, such as the daemon's own words. */
  readonly detail: string | undefined;
}

/** Records a prepared review and sends its requests. A refusal or an interruption is a result, not an error. */
export async function conductReview(
  ledger: Ledger,
  prepared: PreparedReview,
  options: RunOptions,
): Promise<ReviewResult> {
  const view = options.resume === undefined ? undefined : await ledger.view();
  const stored = view && (await loadRun(view, options.resume as string));
  const daemon = reachDaemon(options.endpoint);
  try {
    const barred = daemon instanceof Daemon ? null : daemon;
    const journal = await openRun(ledger, prepared, { labels: options.labels, stored, barred });
    const resumed = journal.run === stored?.state.run;
    // A refused resume leaves the old run's findings file alone, as it leaves the old run.
    const log = new FindingsLog(prepared, stored && !resumed ? undefined : prepared.findings, options.onAnswer);
    await journal.conduct(async () => {
      const { run, accepted, requests } = journal.state;
      if (requests.length === 0 || !(daemon instanceof Daemon)) return;
      options.onProgress?.({ step: 'start', run, done: accepted, total: requests.length });
      if (view && stored) await log.recall(view, stored);
      await log.save(journal.state);
      await recordWeights(journal, prepared, options);
      await sendRequests(journal, daemon, prepared, log, options);
    });
    const receipt = await readReceipt(ledger, journal.run);
    if (prepared.candidate) await publishCandidate(prepared.candidate, receipt);
    const report = await log.save(journal.state);
    return { receipt, report, omissions: prepared.evidence?.omissions ?? [], detail: journal.detail };
  } finally {
    if (daemon instanceof Daemon) daemon.close();
  }
}

async function recordWeights(journal: Journal, { weights }: PreparedReview, options: RunOptions): Promise<void> {
  if (!weights) return;
  const data = await checkWeights(weights, {
    signal: options.signal,
    onProgress: (done, total) => options.onProgress?.({ step: 'weights', done, total }),
  });
  await journal.record([
    options.signal?.aborted ? journal.interruption('signal') : { type: 'weights.checked@1', data },
  ]);
}

async function sendRequests(
  journal: Journal,
  daemon: Daemon,
  { requests }: PreparedReview,
  log: FindingsLog,
  { signal, onProgress }: RunOptions,
): Promise<void> {
  const total = journal.state.requests.length;
  for (const request of requests?.slice(journal.state.accepted) ?? []) {
    const done = journal.state.accepted;
    await governedCall(journal, daemon, {
      request,
      signal,
      read: (reply) => log.read(reply, done, request),
      onAttempt: () => onProgress?.({ step: 'request', done, total, shown: request.shown }),
      onReading: (answer) => log.add(answer, journal.state),
    });
  }
}
