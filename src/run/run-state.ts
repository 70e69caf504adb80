import { type Authorization, approvesModel, type ModelAuthorization } from './authorization.ts';
import type { Episode } from './episode.ts';
import type { Assessment, Completion, DataOf, EvidenceFile, Kind, Owner, Residency } from './events.ts';
import type { Refusal, RefusalCode, Stage } from './refusal.ts';

/** What the run is waiting for. */
export type Step =
  | 'authorization'
  | 'plan'
  | 'preflight'
  | 'attempt'
  | 'answer'
  | 'postflight'
  | 'acceptance'
  | 'stop'
  | 'resume'
  | 'close'
  | 'nothing';

/** The time of an event, and the revocations that stood before it. */
export interface Circumstances {
  readonly time: string;
  isRevoked(authorizationId: string): boolean;
}

export interface SeenModel {
  readonly tag: string;
  readonly digest: string;
}

export interface PlannedRequest {
  readonly sha256: string;
  attempts: number;
  serverCompletion: Completion;
}

export interface Stop {
  readonly code: RefusalCode | 'interrupted' | 'crashed';
  readonly stage: Stage | null;
  readonly message: string;
  /** The request whose attempt was cut off, so that the daemon may or may not have finished it. */
  readonly unconfirmedRequest: number | null;
}

/** Bytes that `retain: content` keeps, and the version of the event that names them. */
export interface RetainedContent {
  readonly sha256: string;
  readonly version: number;
}

/** All that is known of a run, folded from its events. Only `evolve` changes it. */
export interface RunState {
  readonly run: string;
  readonly kind: Kind;
  readonly labels: Readonly<Record<string, string>>;
  readonly startedAt: string;
  endedAt: string | null;
  version: number;
  step: Step;
  owner: Owner | null;

  authorization: { readonly id: string; readonly document: Authorization } | null;
  files: EvidenceFile[] | null;
  readonly omitted: Record<string, number>;
  config: DataOf<'config.checked@1'> | null;
  review: DataOf<'review.bound@1'> | null;
  call: DataOf<'call.bound@1'> | null;
  episode: Episode | null;
  readonly requests: PlannedRequest[];
  images: boolean;

  /** The checks that hold for one owner only: a resumed run makes them again. */
  session: { daemon: DataOf<'daemon.observed@1'> | null; modifiedAt: string | null; weightsVerified: boolean };
  before: SeenModel | null;
  after: SeenModel | null;
  identityMatched: boolean;
  weights: 'verified' | 'mismatch' | 'not-checked';
  residency: Residency;

  attempt: DataOf<'attempt.started@1'> | null;
  ending: DataOf<'attempt.ended@1'> | null;
  /** How the current request stood before its newest attempt. */
  earlierCompletion: Completion;
  attempts: number;
  retries: number;
  spentMs: number;
  /** Replies are accepted in order, so this is also the index of the next request. */
  accepted: number;
  assessment: Assessment | null;

  /** The refusal that the facts so far demand. Nothing else may come next. */
  due: Refusal | null;
  refusal: Refusal | null;
  readonly stops: Stop[];
  readonly retained: RetainedContent[];
}

export function openedState(run: string, opened: DataOf<'run.opened@1'>, time: string): RunState {
  return {
    run,
    kind: opened.kind,
    labels: opened.labels,
    startedAt: time,
    endedAt: null,
    version: 1,
    step: 'authorization',
    owner: opened.owner,
    authorization: null,
    files: null,
    omitted: Object.create(null),
    config: null,
    review: null,
    call: null,
    episode: null,
    requests: [],
    images: false,
    session: newSession(),
    before: null,
    after: null,
    identityMatched: false,
    weights: 'not-checked',
    residency: 'not-observed',
    attempt: null,
    ending: null,
    earlierCompletion: 'not-sent',
    attempts: 0,
    retries: 0,
    spentMs: 0,
    accepted: 0,
    assessment: null,
    due: null,
    refusal: null,
    stops: [],
    retained: [],
  };
}

export function newSession(): RunState['session'] {
  return { daemon: null, modifiedAt: null, weightsVerified: false };
}

export function isReview(kind: Kind): boolean {
  return kind === 'review' || kind === 'source-config';
}

/** The approval of the model that this run uses. A task with another agent uses none, whatever its file approves. */
export function modelApproval({ authorization, episode }: RunState): ModelAuthorization | null {
  if (!authorization || !approvesModel(authorization.document)) return null;
  return episode && episode.start.agent !== 'ollama' ? null : authorization.document;
}

export function milliseconds(seconds: number): number {
  return Math.round(seconds * 1000);
}
