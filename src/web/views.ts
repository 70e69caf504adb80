// What the explorer's pages are given, by the server or from inside a report. Types only: the browser imports this.
import type { Revocation } from '../ledger/control.ts';
import type { Erasure } from '../ledger/read-run.ts';
import type { ListedRun } from '../ledger/run-rows.ts';
import type { StepVerdict } from '../oracle/judge.ts';
import type { Answer as ReviewAnswer } from '../review/findings/answer.ts';
import type { Authorization } from '../run/authorization.ts';
import type { EpisodeData } from '../run/episode-events.ts';
import type { Click } from '../run/episode-state.ts';
import type { DataOf } from '../run/events.ts';
import type { Receipt } from '../run/receipt-schema.ts';

export interface CheckedSeal {
  readonly origin: string;
  readonly size: number;
  readonly root: string;
  readonly key: string;
  readonly note: string;
  /** For a bundle: what its selection does not prove. */
  readonly caveat: string | null;
  /** A bundle whose choice of runs nobody vouches for. */
  readonly unsigned: boolean;
}

/** What the last check that finished found. */
export interface Verdict {
  readonly state: 'pending' | 'verified' | 'failed';
  readonly problems: readonly string[];
  readonly seal: CheckedSeal | null;
  readonly checkedAt: string | null;
}

export interface Verification extends Verdict {
  /** From 0 to 1 while a check is due or running. */
  readonly progress: number | null;
  /** Changes whenever the pages may be out of date. */
  readonly revision: number;
}

export type Counts = Readonly<Record<string, number>>;

export interface Period {
  readonly since: string;
  readonly until: string;
  readonly outcomes: Counts;
}

export interface ModelUse {
  readonly tag: string;
  readonly digest: string;
  /** Set if the daemon reported this digest in place of an approved one. */
  readonly insteadOf: string | null;
  runs: number;
  lastRun: string;
  lastAt: string;
}

export interface Overview {
  readonly runs: number;
  readonly outcomes: Counts;
  readonly kinds: Counts;
  readonly refusals: Counts;
  readonly periods: readonly Period[];
  readonly models: readonly ModelUse[];
}

export interface RunPage {
  /** `proven`: the run is closed, and this row is what its sealed events give. */
  readonly rows: readonly (ListedRun & { readonly proven: boolean })[];
  readonly more: boolean;
}

export interface EventView {
  readonly seq: number;
  readonly type: string;
  readonly time: string;
  readonly leaf: string;
  readonly body: string;
  readonly words: string;
}

export interface AttemptView {
  readonly started: DataOf<'attempt.started@1'>;
  /** Null while it is under way, or after a crash. */
  ended: DataOf<'attempt.ended@1'> | null;
  accepted: boolean;
}

export interface ReplyView {
  readonly request: number;
  readonly accepted: boolean;
  /** A review's answer, or else the reply's text. */
  readonly said: Omit<ReviewAnswer, 'request'> | string;
}

export interface StepView {
  readonly frame: EpisodeData<'frame.shown@1'>['frame'];
  readonly click: Click | null;
  readonly verdict: StepVerdict | null;
}

export interface RunView {
  readonly receipt: Receipt;
  readonly limits: readonly string[];
  readonly authorization: Authorization | null;
  readonly revocation: Revocation | null;
  readonly erasures: readonly Erasure[];
  readonly events: readonly EventView[];
  readonly attempts: readonly AttemptView[];
  readonly spentMs: number;
  /** Null for a kind of run that has none. */
  readonly checkpoint: { readonly obstacle: string | null; readonly done: number; readonly total: number } | null;
  readonly controls: readonly (readonly [field: string, value: string])[];
  readonly steps: readonly StepView[];
  /** Null if retained content was not asked for. */
  readonly replies: readonly ReplyView[] | null;
}

export interface OneRun {
  readonly view: RunView;
}

/** All that a static report holds. Packed text is gzip in base64. */
export interface Report {
  /** The filters that chose its runs, in words. */
  readonly selection: string;
  readonly verification: Verification;
  readonly overview: Overview | null;
  readonly csvHeader: string;
  /** Newest first. */
  readonly runs: readonly { readonly row: ListedRun; readonly csv: string; readonly packedView: string }[];
  readonly bundle: Answer<{ readonly packed: string; readonly unsigned: boolean }>;
}

/** What the page starts from. */
export type Opening = { readonly report: Report } | { readonly location: string; readonly verification: Verification };

/** An expected failure is an answer too. */
export type Answer<Value> = { readonly value: Value } | { readonly error: string };
