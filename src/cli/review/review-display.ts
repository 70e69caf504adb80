import { threadsWarning } from '../../ollama/threads-warning.ts';
import type { ReviewProgress, ReviewResult } from '../../review/conduct-review.ts';
import type { Answer } from '../../review/findings/answer.ts';
import { isVerdict } from '../../review/findings/report.ts';
import type { Shown } from '../../review/plan/plan-requests.ts';
import type { PreparedReview } from '../../review/prepare-review.ts';
import { counted, tally } from '../../run/narrate.ts';
import { inline, note, print } from '../output.ts';
import { describeFinding, describeOmissions, describeShown } from './describe.ts';

const WEIGHTS_STEP_PERCENT = 10;
/** The first request also loads the model, so fewer say little of the pace. */
const REQUESTS_FOR_PACE = 5;

/** A review as the terminal sees it. Findings appear as they come, because the ledger may keep none of them. */
export class ReviewDisplay {
  readonly #prepared: PreparedReview;
  /** Under --json, standard output is the receipt's alone. */
  readonly #say: (text: string) => unknown;
  #first: { readonly at: number; readonly done: number } | undefined;
  #percentShown = -1;
  #warnedOfPace = false;

  constructor(prepared: PreparedReview, json: boolean) {
    this.#prepared = prepared;
    this.#say = json ? note : print;
    for (const line of describeOmissions(prepared.evidence?.omissions ?? [], !!prepared.evidence?.diff)) note(line);
  }

  progress(progress: ReviewProgress): void {
    const { done, total } = progress;
    if (progress.step === 'start') this.#start(progress.run, done, total);
    else if (progress.step === 'request') this.#request(progress.shown, done, total);
    else {
      const percent = Math.floor((100 * done) / total / WEIGHTS_STEP_PERCENT) * WEIGHTS_STEP_PERCENT;
      if (percent > this.#percentShown) note(`Hashing the weights: ${percent}% of ${Math.ceil(total / 2 ** 20)} MiB`);
      this.#percentShown = percent;
    }
  }

  async answer({ request, verdict, summary, findings }: Answer): Promise<void> {
    const lines = findings.map(describeFinding);
    if (verdict !== 'pass' || this.#prepared.requests?.length === 1) {
      lines.push(inline(`Request ${request + 1}, ${verdict}: ${summary}`));
    }
    if (lines.length > 0) await this.#say(lines.join('\n'));
  }

  async end({ receipt, report, detail }: ReviewResult): Promise<void> {
    const { run, outcome, refusal, assessment, config, requests } = receipt;
    // On a terminal, progress has scrolled the early findings away.
    const recap = requests.length > 1 && process.stderr.isTTY && report.findings.length > 0;
    if (recap || config?.errors)
      await this.#say(`${recap ? '\nFindings:\n' : ''}${report.findings.map(describeFinding).join('\n')}`);

    if (refusal) note(inline(`Refused as ${refusal.code}. ${refusal.message}`));
    if (detail) note(inline(detail));
    if (refusal?.code === 'reply-invalid' && !receipt.final) {
      note(
        'A resume sends the same request, and may get the same reply. If it does, start a new run with another approval or other paths.',
      );
    }
    if (refusal && receipt.final && report.summaries.length > 0) note('What the model said so far is no assessment.');
    if (isVerdict(outcome) && !report.complete) {
      note(
        'Some findings were shown before the run was resumed, and are not repeated: the ledger keeps only their counts.',
      );
    }
    const counts = config?.errors
      ? `${counted(config.errors, 'violation')} of the schema; the model was not asked`
      : assessment && tally(assessment.findings);
    await this.#say(`Run ${run}: ${outcome}${counts ? ` (${counts})` : ''}`);
    const out = this.#prepared.candidate?.out;
    if (out !== undefined)
      note(inline(outcome === 'passed' ? `Wrote ${out}, with its receipt.` : `${out} was not written.`));
  }

  #start(run: string, done: number, total: number): void {
    const { approval, evidence } = this.#prepared;
    const work = `${counted(evidence?.files.length ?? 0, 'file')} in ${counted(total, 'request')}`;
    note(`Run ${run}: ${work} to ${approval?.model.tag}${done > 0 ? `, ${done} already answered` : ''}`);
    const warning = approval && threadsWarning(approval.execution.threads);
    if (warning) note(`Warning: ${warning}`);
  }

  #request(shown: readonly Shown[], done: number, total: number): void {
    this.#first ??= { at: performance.now(), done };
    const answered = done - this.#first.done;
    const secondsEach = answered > 0 ? (performance.now() - this.#first.at) / 1000 / answered : 0;
    const minutes = Math.round((secondsEach * (total - done)) / 60);
    note(`[${done + 1}/${total}] ${describeShown(shown)}${minutes > 0 ? `; about ${minutes} min left` : ''}`);

    const needed = Math.ceil(secondsEach * total);
    const allowed = this.#prepared.approval?.lifecycle.totalSeconds ?? needed;
    if (this.#warnedOfPace || answered < REQUESTS_FOR_PACE || needed <= allowed) return;
    this.#warnedOfPace = true;
    note(
      `Warning: at this pace the run needs about ${needed} s, but lifecycle.totalSeconds is ${allowed}. It would end with no verdict, and could not be resumed. Stop it, and name fewer paths or ask for more time.`,
    );
  }
}
