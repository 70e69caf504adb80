import { configure } from 'safe-stable-stringify';
import * as z from 'zod';
import { type Journal, RunStopped } from '../inference/journal.ts';
import { MAX_DEPTH } from '../proof/canonical-json.ts';
import { sha256 } from '../proof/sha256.ts';
import {
  claimSchema,
  controlIdSchema,
  type EpisodeFact,
  frameIdSchema,
  type RejectionCause,
} from '../run/episode-events.ts';
import {
  actionId,
  type Click,
  dueEnd,
  type EndReason,
  type Episode,
  judgeEpisode,
  MAX_REJECTED_ACTIONS,
  rejectedCount,
  rejectionOf,
  type TaskGrant,
} from '../run/episode-state.ts';
import type { Scene } from '../workload/screen.ts';
import type { ClickResult, TaskHandle, View } from './handle.ts';

export const clickSchema = z.strictObject({
  frame: z.string().describe('The id of the frame that you are looking at'),
  control: z.string().describe('The id of an enabled control in that frame'),
  claim: claimSchema.nullish().describe('Your reading of that frame. Give only the facts of its window'),
});

const messages: Readonly<Record<RejectionCause | 'stopped', string>> = {
  malformed: 'A click has a frame id, a control id and an optional claim, and nothing else. Nothing changed.',
  duplicate: 'That click was already made. Nothing changed.',
  'step-cap': 'All approved steps are used. Nothing changed.',
  'after-end': 'The episode has ended. Nothing changed.',
  'stale-frame': 'That is not the current frame. Nothing changed.',
  'unknown-control': 'The frame has no such control. Nothing changed.',
  'disabled-control': 'That control is not enabled. Nothing changed.',
  stopped: 'The episode was stopped. Nothing changed.',
};

/** Gives text for any value at all, however deep or circular. */
const textOf = configure({ maximumDepth: MAX_DEPTH });

export function frameShown({ frame, terminal }: Scene): Extract<EpisodeFact, { type: 'frame.shown@1' }> {
  return { type: 'frame.shown@1', data: { frame: frame as Episode['frames'][number]['frame'], terminal } };
}

function ending(reason: EndReason, episode: Pick<Episode, 'start' | 'frames' | 'clicks'>): EpisodeFact[] {
  return [
    { type: 'episode.ended@1', data: { reason } },
    { type: 'oracle.judged@1', data: judgeEpisode(episode).verdict },
  ];
}

/** Stands between an agent and its task: each action is checked, then durable, and only then takes effect. */
export class Broker {
  readonly #journal: Journal;
  readonly #grant: TaskGrant;
  #scene: Scene;
  #queue: Promise<unknown> = Promise.resolve();
  #left = false;
  /** Held back until the agent has left, since an error's message is not for its eyes. */
  #failure: { readonly error: unknown } | undefined;

  readonly handle: TaskHandle = {
    observe: () => this.#inTurn(() => this.#view()),
    click: (action) => this.#inTurn(() => this.#click(action)),
  };

  /** The journal's episode has started, and `scene` is its first frame. */
  constructor(journal: Journal, grant: TaskGrant, scene: Scene) {
    this.#journal = journal;
    this.#grant = grant;
    this.#scene = scene;
  }

  /** Ends an episode whose first frame leaves nothing to click. */
  async begin(): Promise<void> {
    if (this.#scene.terminal) await this.#journal.record(ending('terminal', this.#episode));
  }

  /** Waits for the clicks already made, and takes no more. */
  dismiss(): Promise<void> {
    return this.#inTurn(() => {
      this.#left = true;
    });
  }

  /** Scores the episode, if its end has not done so, and closes the run. The agent is dismissed by now. */
  async close(): Promise<void> {
    if (this.#failure) throw this.#failure.error;
    if (this.#journal.stopped) return;
    const unscored = this.#episode.ended ? [] : ending('agent-left', this.#episode);
    await this.#journal.record([...unscored, { type: 'run.closed@1', data: {} }]);
  }

  get #episode(): Episode {
    return this.#journal.state.episode as Episode;
  }

  get #stopped(): boolean {
    return this.#left || this.#failure !== undefined || this.#journal.stopped;
  }

  #inTurn<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    const turn = this.#queue.then(work);
    this.#queue = turn;
    return turn;
  }

  /** A copy, so that an agent in this process cannot edit the frame that was recorded. */
  #view(): View {
    const { frame } = this.#scene;
    return {
      frame: { ...frame, controls: frame.controls.map((control) => ({ ...control })) },
      done: this.#stopped || this.#episode.ended !== null,
    };
  }

  async #click(action: unknown): Promise<ClickResult> {
    let cause: keyof typeof messages | undefined = 'stopped';
    try {
      if (!this.#stopped) cause = await this.#decide(action);
    } catch (error) {
      if (!(error instanceof RunStopped)) this.#failure = { error };
    }
    return { ...this.#view(), accepted: cause === undefined, ...(cause && { message: messages[cause] }) };
  }

  async #decide(action: unknown): Promise<RejectionCause | undefined> {
    const sent = clickSchema.safeParse(action).data;
    const frame = frameIdSchema.safeParse(sent?.frame).data ?? null;
    const control = controlIdSchema.safeParse(sent?.control).data ?? null;
    const cause = sent ? rejectionOf(this.#episode, { frame, control }) : 'malformed';
    if (sent && !cause) {
      const id = actionId(sent.frame, sent.control);
      await this.#accept({ accepted: true, id, frame: sent.frame, control: sent.control, claim: sent.claim ?? null });
    } else if (cause && rejectedCount(this.#episode) < MAX_REJECTED_ACTIONS) {
      const text = textOf(action) ?? '';
      const data = { accepted: false as const, cause, frame, control };
      const end = dueEnd(false, this.#episode.clicks.length, rejectedCount(this.#episode) + 1, this.#grant);
      await this.#journal.record([
        { type: 'action.recorded@1', data: { ...data, sha256: sha256(text), bytes: Buffer.byteLength(text) } },
        ...(end && !this.#episode.ended ? ending(end, this.#episode) : []),
      ]);
    }
    return cause;
  }

  async #accept(click: Click): Promise<void> {
    const { start, frames, clicks } = this.#episode;
    // A workload that does not answer an enabled control shows its frame again, and the oracle finds that invalid.
    const next = this.#scene.click(click.control) ?? this.#scene;
    const shown = frameShown(next);
    const end = dueEnd(next.terminal, clicks.length + 1, rejectedCount(this.#episode), this.#grant);
    await this.#journal.record([
      { type: 'action.recorded@1', data: click },
      shown,
      ...(end ? ending(end, { start, frames: [...frames, shown.data], clicks: [...clicks, click] }) : []),
    ]);
    this.#scene = next;
  }
}
