import type { Reading } from '../../inference/governed-call.ts';
import type { LoadedRun } from '../../ledger/load-run.ts';
import type { SealedView } from '../../ledger/sealed-view.ts';
import { type Reply, readReply } from '../../ollama/reply.ts';
import type { Fact } from '../../run/events.ts';
import type { RunEvent } from '../../run/fold.ts';
import { outcomeOf } from '../../run/outcome.ts';
import type { RunState } from '../../run/run-state.ts';
import type { ReviewRequest } from '../plan/plan-requests.ts';
import { CANDIDATE } from '../plan/prompt.ts';
import type { PreparedReview } from '../prepare-review.ts';
import type { Answer } from './answer.ts';
import { earlierAnswers, writeFindings } from './findings-file.ts';
import { readAnswer } from './read-answer.ts';
import { type FindingsReport, reportOf } from './report.ts';

/** The model's words during one run. The ledger may keep none of them, so they go to the caller and the file at once. */
export class FindingsLog {
  readonly #prepared: PreparedReview;
  readonly #file: string | undefined;
  readonly #onAnswer: ((answer: Answer) => unknown) | undefined;
  readonly #answers = new Map<number, Answer>();

  constructor(prepared: PreparedReview, file: string | undefined, onAnswer: ((answer: Answer) => unknown) | undefined) {
    this.#prepared = prepared;
    this.#file = file;
    this.#onAnswer = onAnswer;
  }

  read(reply: Reply, index: number, { shown }: ReviewRequest): Reading<Answer> {
    const reading = readAnswer(reply, index, shown);
    const { candidate } = this.#prepared;
    if (!candidate || 'problem' in reading) return reading;
    const findings = reading.value.findings.map((finding) =>
      finding.evidence === CANDIDATE ? { ...finding, evidence: candidate.path } : finding,
    );
    return { ...reading, value: { ...reading.value, findings } };
  }

  /** Takes up the answers that a resumed run has already accepted, from the findings file and from retained replies. */
  async recall(view: SealedView, { state, events }: LoadedRun): Promise<void> {
    const filed = this.#file === undefined ? [] : await earlierAnswers(this.#file, state.run);
    for (const answer of filed) this.#answers.set(answer.request, answer);
    let replyHash = '';
    for (const { type, data } of state.retained.length > 0 ? (events as readonly RunEvent[] as readonly Fact[]) : []) {
      if (type === 'attempt.ended@1') replyHash = data.reply?.sha256 ?? '';
      if (type !== 'reply.accepted@1') continue;
      const request = this.#prepared.requests?.[data.request];
      const body = await view.content(state.run, replyHash);
      if (!request || !body) continue;
      const reading = this.read(readReply(request.route, Buffer.from(body), request.model), data.request, request);
      if ('value' in reading) this.#answers.set(data.request, reading.value);
    }
    for (const answer of this.#before(state.accepted)) await this.#onAnswer?.(answer);
  }

  /** For an answer that is about to be accepted. */
  async add(answer: Answer, state: RunState): Promise<void> {
    this.#answers.set(answer.request, answer);
    await this.#onAnswer?.(answer);
    if (answer.findings.length > 0 && this.#file !== undefined) await this.save(state, answer.request + 1);
  }

  async save(state: RunState, answered: number = state.accepted): Promise<FindingsReport> {
    const standing = { run: state.run, outcome: outcomeOf(state), assessment: state.assessment };
    const report = reportOf(standing, this.#before(answered), this.#prepared.candidate?.violations ?? []);
    if (this.#file !== undefined) await writeFindings(this.#file, report);
    return report;
  }

  #before(request: number): Answer[] {
    return [...this.#answers.values()]
      .filter((answer) => answer.request < request)
      .sort((a, b) => a.request - b.request);
  }
}
