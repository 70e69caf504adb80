import { existsSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import isBinaryPath from 'is-binary-path';
import { approvalOf, type Disclosure } from '../../review/evidence/approval.ts';
import { belowNamed } from '../../review/evidence/collect-change.ts';
import { collectEvidence } from '../../review/evidence/collect-evidence.ts';
import { type Evidence, type Omission, type OmissionReason, omissionReasons } from '../../review/evidence/evidence.ts';
import { Git } from '../../review/evidence/git.ts';
import { repositoryOf } from '../../review/evidence/gitignore.ts';
import { Root } from '../../review/evidence/root.ts';
import { planRequests } from '../../review/plan/plan-requests.ts';
import { Refused } from '../../review/refused.ts';
import type { ModelAuthorization } from '../../run/authorization.ts';
import { modelApproval, type RunState } from '../../run/run-state.ts';
import { fileChanges } from '../file-changes.ts';

export interface CoverageOptions {
  readonly paths: readonly string[];
  readonly base: string | undefined;
  readonly root: string | undefined;
  /** Whether the caller named the authorization, and so accepts what it leaves out. */
  readonly pinned: boolean;
  /** Whether the caller asked for source-config runs, which judge a configuration and not the files. */
  readonly sourceConfig: boolean;
  /** The ledger and the assertion's own files, which are not code. */
  readonly outputs: readonly string[];
}

/** What a walk passes by unread. It is build output or local state, unless git tracks it. */
const UNSEEN: readonly OmissionReason[] = ['ignored', 'dotfile', 'dependency'];

const GIT_OWN = ['.gitignore', '.gitattributes', '.gitkeep'];

/** The changes that a path and a hash describe in full. A rename or a new mode shows only in the requests. */
const PLAIN_CHANGES = ['added', 'modified', 'deleted'];
const RENAMED = /^renamed from (.+?)(?:, mode \d+ to \d+)?$/s;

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
    const approval = modelApproval(state);
    if (!approval || !state.review || !state.files) return [`This ${state.kind} run reviewed no files.`];
    const { disclosure } = approval;
    const { base, outputs, sourceConfig } = this.#options;
    if (state.config && !sourceConfig)
      return ['This run judged a configuration, not the files. To accept that, give --kind source-config.'];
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
    const gaps = [
      ...(diff?.base === now.diff?.base
        ? []
        : [`It reviewed a change from ${diff?.base}, not from ${now.diff?.base}.`]),
      ...(present.size === 0 ? ['There is no approved file to cover. Check the paths.'] : []),
      ...fileChanges(reviewed, now.files),
      ...this.#unexcused(leftOut, disclosure),
      ...(diff ? [...this.#unknownPaths(now), ...(await this.#uncommitted(disclosure))] : []),
    ];
    return gaps.length > 0 || diff?.head === now.diff?.head ? gaps : otherwiseChanged(state, approval, now);
  }

  /** A typing error must not take a folder out of the gate. */
  #unknownPaths({ files, omissions }: Evidence): string[] {
    const renamed = files.flatMap(
      ({ content }) => (content.kind === 'diff' && RENAMED.exec(content.change)?.[1]) || [],
    );
    const changed = [...files, ...omissions].map(({ path }) => path).concat(renamed);
    return [...this.#named]
      .filter((named) => !this.#isHere(named) && !changed.some((path) => `${path}/`.startsWith(`${named}/`)))
      .map((named) => `${named} is neither a file nor a folder, nor part of the change. Check the paths.`);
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
      const objection = approval.objection(path.replace(/\/$/, ''));
      // `src/**` passes over `src/.lib/run.js`, which is a rule of globs and no choice of the approver's.
      if (objection === 'dotfile' && GIT_OWN.includes(posix.basename(path))) return [];
      const unapproved = reason === 'outside-root' || (objection !== undefined && objection !== 'dotfile');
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

/** For a later commit with the same files. Deleting the original of a reviewed copy gives those too, as a rename. */
function otherwiseChanged(state: RunState, approval: ModelAuthorization, now: Evidence): string[] {
  const comparable = !state.config && now.files.length === state.files?.length;
  const hashes = (requests: readonly { sha256: string }[]): string => requests.map(({ sha256 }) => sha256).join();
  if (comparable && hashes(planRequests(approval, now)) === hashes(state.requests)) return [];
  const unproven = now.files.flatMap(({ path, content }) =>
    content.kind === 'diff' && !PLAIN_CHANGES.includes(content.change)
      ? [`${path} (${content.change}) is not shown to have been reviewed as such`]
      : [],
  );
  if (unproven.length > 0 || !comparable) return unproven;
  return ['The files are those that were reviewed, but a rename or a change of mode has been undone since.'];
}
