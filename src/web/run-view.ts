import * as z from 'zod';
import { resumability } from '../inference/resume-run.ts';
import type { LoadedRun } from '../ledger/load-run.ts';
import { readErasures } from '../ledger/read-run.ts';
import type { SealedView } from '../ledger/sealed-view.ts';
import { localName } from '../ollama/model-name.ts';
import { readReply } from '../ollama/reply.ts';
import { canonicalSha256 } from '../proof/canonical-json.ts';
import { findingSchema, verdictSchema } from '../review/findings/answer.ts';
import { controlsOf } from '../run/controls.ts';
import { judgeEpisode } from '../run/episode-state.ts';
import type { Fact } from '../run/events.ts';
import { limitsOf, narrate } from '../run/narrate.ts';
import { isReview, type RunState } from '../run/run-state.ts';
import type { AttemptView, ReplyView, RunView, StepView } from './views.ts';

const answerSchema = z.object({ verdict: verdictSchema, summary: z.string(), findings: z.array(findingSchema) });

/** All that the page of one run shows. `content` admits the replies that it retained. */
export async function runView(view: SealedView, run: LoadedRun, content: boolean): Promise<RunView> {
  const { state, receipt, events } = run;
  const attempts = attemptsOf(run);
  const obstacle = receipt.final ? null : (resumability(run).obstacle?.message ?? null);
  return {
    receipt,
    limits: limitsOf(receipt),
    authorization: state.authorization?.document ?? null,
    revocation: view.control.revocations.get(state.authorization?.id ?? '') ?? null,
    erasures: await readErasures(view, state.run),
    events: events.map((event) => {
      const { seq, type, time, leaf, body } = event;
      return { seq, type, time, leaf, body, words: narrate(event) };
    }),
    attempts,
    spentMs: state.spentMs,
    checkpoint: isReview(state.kind) ? { obstacle, done: state.accepted, total: state.requests.length } : null,
    controls: controlLines(state),
    steps: stepsOf(state),
    replies: content ? await repliesOf(view, run, attempts) : null,
  };
}

function attemptsOf({ events }: LoadedRun): AttemptView[] {
  const attempts: AttemptView[] = [];
  for (const event of events) {
    const fact = event as unknown as Fact;
    const newest = attempts.at(-1);
    if (fact.type === 'attempt.started@1') attempts.push({ started: fact.data, ended: null, accepted: false });
    else if (newest && fact.type === 'attempt.ended@1') newest.ended = fact.data;
    else if (newest && fact.type === 'reply.accepted@1') newest.accepted = true;
  }
  return attempts;
}

/** One line for each control, changed or not, under the names that `vouchlog diff` uses. */
function controlLines(state: RunState): [string, string][] {
  const lines = (value: unknown, path: readonly string[]): [string, string][] =>
    typeof value === 'object' && value !== null
      ? Object.entries(value).flatMap(([key, inner]) => lines(inner, [...path, key]))
      : [[path.join('.'), String(value)]];
  const { requests, ...controls } = controlsOf(state);
  return lines(requests === undefined ? controls : { requests: canonicalSha256(requests), ...controls }, []);
}

function stepsOf({ episode }: RunState): StepView[] {
  if (!episode) return [];
  const { steps } = judgeEpisode(episode);
  return episode.frames.map(({ frame }, index) => ({
    frame,
    click: episode.clicks[index] ?? null,
    verdict: steps[index] ?? null,
  }));
}

async function repliesOf(view: SealedView, run: LoadedRun, attempts: readonly AttemptView[]): Promise<ReplyView[]> {
  const { state, receipt } = run;
  const replies: ReplyView[] = [];
  if (state.retained.length === 0) return replies;
  for (const { started, ended, accepted } of attempts) {
    const bytes = ended?.status === 200 && ended.reply && (await view.content(state.run, ended.reply.sha256));
    if (!bytes) continue;
    const body = Buffer.from(bytes);
    const { content } = readReply(started.route, body, localName(receipt.model.approved?.tag ?? ''));
    const answer = accepted && isReview(state.kind) ? answerIn(content) : undefined;
    replies.push({ request: started.request, accepted, said: answer ?? (content || body.toString()) });
  }
  return replies;
}

function answerIn(content: string): ReplyView['said'] | undefined {
  try {
    return answerSchema.parse(JSON.parse(content));
  } catch {
    return undefined;
  }
}
