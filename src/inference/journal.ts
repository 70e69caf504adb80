import { hasCode, VouchlogError } from '../errors.ts';
import { newId } from '../ledger/new-id.ts';
import type { Recorder } from '../ledger/recorder.ts';
import { fixed } from '../proof/canonical-json.ts';
import { decide } from '../run/decide.ts';
import { type DataOf, type Fact, type Kind, labelsSchema, malformation, RULES_VERSION } from '../run/events.ts';
import { evolve } from '../run/evolve.ts';
import type { RunEvent } from '../run/fold.ts';
import { hot } from '../run/hot-schema.ts';
import type { ParsedAuthorization, ValidAuthorization } from '../run/parse-authorization.ts';
import type { Refusal } from '../run/refusal.ts';
import { rowOf, sameRow } from '../run/run-row.ts';
import { type Circumstances, isReview, openedState, type RetainedContent, type RunState } from '../run/run-state.ts';
import { RUN_PREFIX } from '../run/run-stream.ts';
import { thisOwner } from './owner.ts';

/** A fact to record, or a refusal that stops the run. */
export type Entry = Fact | Refusal;

/** Bytes by SHA-256. The journal stores those that the rules retain, so callers need not look at `retain`. */
export type Content = ReadonlyMap<string, Uint8Array>;

export interface Opening {
  readonly kind: Kind;
  readonly labels?: Readonly<Record<string, string>> | undefined;
  /** Null only for a call that no authorization covers; `entries` then starts with its refusal. */
  readonly authorization: ParsedAuthorization | null;
  /** Recorded in the same commit, as far as the rules allow. */
  readonly entries?: readonly Entry[];
  readonly content?: Content;
  /**
   * Saves a flush to disk. The opening is judged now, but unless that stops the run, it is judged again and stored with
   * the next commit. It takes no `content`.
   */
  readonly deferred?: boolean;
}

export type Interruption = DataOf<'run.interrupted@1'>['cause'];

/** Unwinds the work of a run whose refusal or interruption is already durable. */
export class RunStopped extends Error {}

/** A fact that may not come next. Nothing of its commit is recorded. */
export class RulesObjection extends Error {
  readonly objection: string;

  constructor({ type }: Fact, objection: string) {
    super(`The rules forbid ${type} here: ${objection}`);
    this.objection = objection;
  }
}

interface Past {
  readonly fact: Fact;
  readonly time: string;
}

/** The one writer of a run's stream. It puts each fact to the rulebook under the write lock. Use it one call at a time. */
export class Journal {
  readonly run: string;
  /** More about a refusal than may be stored, such as the daemon's own words. For the user's eyes only. */
  detail: string | undefined;
  readonly #recorder: Recorder;
  readonly #past: Past[];
  #state: RunState | null;
  #clockStart = performance.now();
  #deferred: readonly Entry[] = [];

  private constructor(recorder: Recorder, run: string, past: Past[]) {
    this.#recorder = recorder;
    this.run = run;
    this.#past = past;
    this.#state = this.#refolded();
  }

  /** Starts a run. It may come back `stopped` already. */
  static async open(recorder: Recorder, opening: Opening): Promise<Journal> {
    const { kind, authorization, labels = {} } = opening;
    requireLabels(labels);
    const owner = isReview(kind) ? thisOwner() : null;
    const entries: Entry[] = [{ type: 'run.opened@1', data: { kind, labels, rules: RULES_VERSION, owner } }];
    const journal = new Journal(recorder, newId(), []);
    if (authorization?.valid) entries.push(recordingOf(authorization));
    else if (authorization) {
      const { sha256, bytes, refusal, detail } = authorization;
      entries.push({ type: 'authorization.rejected@1', data: { sha256, bytes } }, refusal);
      journal.detail = detail;
    }
    const all = entries.concat(opening.entries ?? []);
    await (opening.deferred ? journal.#defer(all) : journal.#commit(all, opening.content));
    return journal;
  }

  async #defer(entries: readonly Entry[]): Promise<void> {
    requireWellFormed(entries);
    this.#deferred = entries;
    this.#apply(entries, await this.#recorder.circumstances());
    if (this.state.step !== 'preflight') await this.#commit([]);
  }

  /** Becomes the owner of a run whose checkpoint is valid. Of two rivals one gets `version-conflict`, as does the old owner. */
  static async takeOver(recorder: Recorder, run: string, events: readonly RunEvent[]): Promise<Journal> {
    const past = events.map((event) => ({ fact: event as Fact, time: event.time }));
    const journal = new Journal(recorder, run, past);
    await journal.#commit([{ type: 'run.resumed@1', data: { owner: thisOwner() } }]);
    journal.#clockStart = performance.now() - journal.state.spentMs;
    return journal;
  }

  get state(): Readonly<RunState> {
    if (!this.#state) throw new Error('The run is not open.');
    return this.#state;
  }

  /** Refused or interrupted. */
  get stopped(): boolean {
    const { step, refusal } = this.state;
    const closedByInterruption = step === 'nothing' && this.#past.at(-2)?.fact.type === 'run.interrupted@1';
    return step === 'resume' || refusal !== null || closedByInterruption;
  }

  /** How much of `lifecycle.totalSeconds` is used, in milliseconds. */
  spentMs(): number {
    return Math.max(Math.floor(performance.now() - this.#clockStart), this.#state?.spentMs ?? 0);
  }

  /**
   * Makes the entries durable in one commit. Where the rules demand a refusal it is recorded in place of the rest, and
   * this throws `RunStopped`. A run with nothing left to do is closed in the same commit, except a task.
   */
  async record(entries: readonly Entry[], content?: Content): Promise<void> {
    await this.#commit(entries, content);
    if (this.stopped) throw new RunStopped();
  }

  /** The fact that ends a run, for now or for good, through no fault in its controls. */
  interruption(cause: Interruption): Fact {
    return { type: 'run.interrupted@1', data: { cause, spentMs: this.spentMs() } };
  }

  /** Does the run's work unless it is stopped. A stop is a result; any other error interrupts the run and is rethrown. */
  async conduct(work: () => Promise<void>): Promise<void> {
    try {
      if (!this.stopped) await work();
    } catch (error) {
      if (error instanceof RunStopped) return;
      // If the ledger is what failed, this fails too, and the run is left as a crash would leave it.
      await this.#commit([this.interruption('error')]).catch(() => {});
      if (!hasCode(error, 'version-conflict')) throw error;
      throw new VouchlogError('version-conflict', `Another process has resumed run ${this.run}, so this one stopped.`);
    }
  }

  async #commit(added: readonly Entry[], content?: Content): Promise<void> {
    // Ahead of the lock, which other writers wait for.
    requireWellFormed(added);
    const entries = this.#deferred.concat(added);
    let written: readonly Past[] = [];
    let moved = this.#deferred.length > 0;
    try {
      await this.#recorder.record(RUN_PREFIX + this.run, this.#past.length, (now) => {
        // A repeated transaction or a deferred opening has moved the state on.
        if (moved) this.#state = this.#refolded();
        moved = true;
        const rowBefore = this.#state && rowOf(this.#state);
        const retainedBefore = this.#state?.retained.length ?? 0;
        written = this.#apply(entries, now);
        const row = rowOf(this.state);
        return {
          events: written.map(({ fact }) => fact),
          row: rowBefore && sameRow(row, rowBefore) ? undefined : row,
          content: bytesOf(this.state.retained.slice(retainedBefore), content),
        };
      });
    } catch (error) {
      this.#state = this.#refolded();
      throw error;
    }
    this.#deferred = [];
    for (const past of written) this.#past.push(past);
  }

  /** Moves the state on, and gives the facts that did so. */
  #apply(entries: readonly Entry[], now: Circumstances): Past[] {
    const written: Past[] = [];
    const add = (entry: Entry): void => {
      const fact: Fact =
        'code' in entry ? wellFormed({ type: 'run.refused@1', data: { ...entry, spentMs: this.spentMs() } }) : entry;
      const objection = this.#state && decide(this.#state, fact, now);
      if (typeof objection === 'string') throw new RulesObjection(fact, objection);
      if (objection) {
        add(objection);
        return;
      }
      this.#state = this.#evolved(this.#state, fact, now);
      written.push({ fact, time: now.time });
      if (this.#state.due) add(this.#state.due);
      else if (this.#state.step === 'close') add({ type: 'run.closed@1', data: {} });
    };
    for (const entry of entries) {
      add(entry);
      if (this.state.step === 'resume' || this.state.step === 'nothing') break;
    }
    return written;
  }

  #evolved(state: RunState | null, fact: Fact, now: Circumstances): RunState {
    if (!state) return openedState(this.run, fact.data as DataOf<'run.opened@1'>, now.time);
    evolve(state, fact, now);
    return state;
  }

  #refolded(): RunState | null {
    // What a revocation did to the run is already among its facts.
    const isRevoked = (): boolean => false;
    return this.#past.reduce<RunState | null>(
      (state, { fact, time }) => this.#evolved(state, fact, { time, isRevoked }),
      null,
    );
  }
}

/** A gateway or a suite records one authorization in run after run. */
const recordings = new WeakMap<ValidAuthorization, Fact>();
const checked = new WeakSet<Fact>();

function recordingOf(authorization: ValidAuthorization): Fact {
  const known = recordings.get(authorization);
  if (known) return known;
  const { id, document } = authorization;
  const fact = wellFormed({ type: 'authorization.recorded@1', data: { id, document: fixed(document) } });
  fixed(fact.data);
  checked.add(fact);
  recordings.set(authorization, fact);
  return fact;
}

function bytesOf(retained: readonly RetainedContent[], content: Content | undefined): Content {
  return new Map(
    retained.map(({ sha256 }) => {
      const bytes = content?.get(sha256);
      if (!bytes) throw new Error(`The content ${sha256} must be retained, but was not given.`);
      return [sha256, bytes];
    }),
  );
}

function requireWellFormed(entries: readonly Entry[]): void {
  for (const entry of entries) if (!('code' in entry) && !checked.has(entry)) wellFormed(entry);
}

function wellFormed(fact: Fact): Fact {
  const fault = malformation(fact.type, fact.data);
  if (fault) throw new RulesObjection(fact, fault);
  return fact;
}

export function requireLabels(labels: Readonly<Record<string, string>>): void {
  const [issue] = hot(labelsSchema).safeParse(labels).error?.issues ?? [];
  if (!issue) return;
  const subject =
    issue.path.length > 0 ? `The label ${issue.path.join('.')} is not valid` : 'There are too many labels';
  throw new VouchlogError(
    'invalid-input',
    `${subject}. A run takes up to 32; a key is up to 64 letters, digits and _ . / -, and a value one line of up to 400 characters.`,
  );
}
