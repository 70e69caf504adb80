import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import isBinaryPath from 'is-binary-path';
import { approvalOf, type Disclosure } from '../../review/evidence/approval.ts';
import { belowNamed } from '../../review/evidence/collect-change.ts';
import { collectEvidence } from '../../review/evidence/collect-evidence.ts';
import { type Evidence, type Omission, type OmissionReason, omissionReasons } from '../../review/evidence/evidence.ts';
import { Git } from '../../review/evidence/git.ts';
import { repositoryOf } from '../../review/evidence/gitignore.ts';
import { Root } from '../../review/evidence/root.ts';
import { Refused } from '../../review/refused.ts';
import { modelApproval, type RunState } from '../../run/run-state.ts';
import { fileChanges } from '../file-changes.ts';

export interface CoverageOptions {
  readonly paths: readonly string[];
  readonly base: string | undefined;
  readonly root: string | undefined;
  /** Whether the caller named the authorization, and so accepts what it leaves out. */
  readonly pinned: boolean;
  /** The ledger and the assertion's own files, which are not code. */
  readonly outputs: readonly string[];
}

/** What a walk passes by unread. It is build output or local state, unless git tracks it. */
const UNSEEN: readonly OmissionReason[] = ['ignored', 'dotfile', 'dependency'];

/** Holds runs against the code as it is now. */
export class Coverage {
  readonly #options: CoverageOptions;
  readonly #root: Root;
  readonly #paths: readonly string[];
  readonly #named: ReadonlySet<string>;

  constructor(options: CoverageOptions) {
    this.#options = options;
    this.#root = new Root(options.root);
    this.#paths = options.paths.length > 0 ? options.paths : ['.'];
    this.#named = new Set(this.#paths.flatMap((path) => this.#root.named(path) ?? []));
  }

  /** One sentence for each way in which the run's evidence is not this code. */
  async gaps(state: RunState): Promise<string[]> {
    const disclosure = modelApproval(state)?.disclosure;
    if (!disclosure || !state.review || !state.files) return [`This ${state.kind} run reviewed no files.`];
    const { base, outputs } = this.#options;
    const { diff } = state.review;
    if (diff && base === undefined) return ['This run saw only a change, not whole files. Check it with --diff.'];
    if (!diff && base !== undefined) return ['This run saw files, not a change. Check it with --covers alone.'];

    const root = this.#root.real;
    // A file that a walk passes by may have been named outright to the review.
    const still = diff ? [] : state.files.map(({ path }) => path).filter((path) => this.#isHere(path));
    const source = {
      root,
      paths: [...this.#paths, ...still],
      diff: base === undefined ? undefined : { base },
      outputs,
    };
    let now: Evidence;
    try {
      now = await collectEvidence(disclosure, source);
    } catch (error) {
      if (error instanceof Refused) return [error.message];
      throw error;
    }
    const present = new Set(now.files.map(({ path }) => path));
    const reviewed = state.files.filter(({ path }) => present.has(path) || this.#isNamed(path));
    const leftOut = diff ? now.omissions : await this.#withTracked(now.omissions, present);
    return [
      ...(diff?.base === now.diff?.base
        ? []
        : [`It reviewed a change from ${diff?.base}, not from ${now.diff?.base}.`]),
      ...(present.size === 0 ? ['There is no approved file to cover. Check the paths.'] : []),
      ...fileChanges(reviewed, now.files),
      ...this.#unexcused(leftOut, disclosure),
      ...(diff ? await this.#uncommitted(disclosure) : []),
    ];
  }

  #isNamed(path: string): boolean {
    return belowNamed(path, this.#named) !== undefined;
  }

  #isHere(path: string): boolean {
    return this.#isNamed(path) && existsSync(join(this.#root.real, path));
  }

  /** Otherwise one more line in a .gitignore would take any file out of the review. */
  async #withTracked(omissions: readonly Omission[], present: ReadonlySet<string>): Promise<Omission[]> {
    const unseen = omissions.filter(({ reason }) => UNSEEN.includes(reason));
    const reasons = new Map(unseen.map(({ path, reason }) => [path.replace(/\/$/, ''), reason]));
    const hidden = new Set(reasons.keys());
    const tracked = hidden.size > 0 && repositoryOf(this.#root.real) ? await new Git(this.#root.real).tracked() : [];
    return [
      ...omissions.filter(({ reason }) => !UNSEEN.includes(reason)),
      ...tracked.flatMap((path) => {
        const below = present.has(path) ? undefined : belowNamed(path, hidden);
        const reason = below !== undefined && reasons.get(path.slice(0, path.length - below.length));
        return reason ? [{ path, reason }] : [];
      }),
    ];
  }

  /** Only the approver may leave code out. One NUL byte makes a script "binary", so the name must say so too. */
  #unexcused(omissions: readonly Omission[], disclosure: Disclosure): string[] {
    const approval = approvalOf(disclosure);
    return omissions.flatMap(({ path, reason }) => {
      if (reason === 'output' || ((reason === 'binary' || reason === 'image') && isBinaryPath(path))) return [];
      const unapproved = reason === 'outside-root' || approval.objection(path.replace(/\/$/, '')) !== undefined;
      if (unapproved && this.#options.pinned) return [];
      const remedy = unapproved
        ? 'To accept what the approver left out, give --auth'
        : 'disclosure.exclude can excuse it';
      return [`${path} was not reviewed: ${omissionReasons[reason]}. ${remedy}.`];
    });
  }

  async #uncommitted(disclosure: Disclosure): Promise<string[]> {
    const approval = approvalOf(disclosure);
    const outputs = new Set(this.#options.outputs.map((path) => this.#root.pathOf(resolve(path))));
    return (await new Git(this.#root.real).uncommitted())
      .filter((path) => this.#isNamed(path) && !approval.objection(path) && !outputs.has(path))
      .map((path) => `${path} has changes that are not committed, and so were not reviewed`);
  }
}
