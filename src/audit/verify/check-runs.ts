import { contentMatches } from '../../ledger/content-matches.ts';
import type { ControlData } from '../../ledger/control-events.ts';
import { decodeLeaf } from '../../ledger/leaf.ts';
import {
  type ProjectionRow,
  projectionRow,
  RUN_COLUMNS,
  selectContent,
  selectContentSizes,
  selectStream,
} from '../../ledger/statements.ts';
import type { Queries } from '../../ledger/store.ts';
import { ERASURE_PREFIX, RUN_PREFIX } from '../../ledger/streams.ts';
import { rowOf } from '../../run/run-row.ts';
import type { RunState } from '../../run/run-state.ts';
import type { Problem, Problems } from './problem.ts';
import type { FoldedRun } from './run-folds.ts';
import { selectAnyContent, selectProjectionRows, selectStreamPage } from './statements.ts';

/** Compares what is kept outside the leaves, the projection and the retained content, with the folded runs. */
export class RunChecks {
  readonly #queries: Queries;
  readonly #size: number;
  readonly #problems: Problems;
  /** By the seq of a run's first event: the rows that no folded run has claimed yet. */
  readonly #rows = new Map<number, ProjectionRow>();

  constructor(queries: Queries, size: number, problems: Problems) {
    this.#queries = queries;
    this.#size = size;
    this.#problems = problems;
  }

  async loadRows(from: number, to: number): Promise<void> {
    const rows = await this.#problems.during('projection-mismatch', () =>
      this.#queries.select(selectProjectionRows, from, to),
    );
    for (const row of rows ?? []) this.#rows.set(row[0], row);
  }

  async check(runs: readonly FoldedRun[]): Promise<void> {
    if (runs.length === 0) return;
    for (const run of runs) {
      const problem = this.#faultInRow(run);
      if (problem && !(await this.#hasMovedOn(run.state))) this.#problems.add(problem);
    }
    await this.#problems.during('content-mismatch', () => this.#checkContent(runs));
  }

  /** Writers go on while this runs. What a run has changed since the seal is left to the next verification. */
  async #hasMovedOn({ run, version }: RunState): Promise<boolean> {
    const [next] = await this.#queries.select(selectStreamPage, RUN_PREFIX + run, version, 1);
    return next !== undefined && next[0] >= this.#size;
  }

  #faultInRow({ seq, state }: FoldedRun): Problem | undefined {
    const { run } = state;
    const found = this.#rows.get(seq);
    this.#rows.delete(seq);
    const fault = (message: string): Problem => ({ code: 'projection-mismatch', message, seq, run });
    if (!found) return fault(`Run ${run} is missing from the view "runs".`);
    const expected = projectionRow(seq, rowOf(state));
    const at = expected.findIndex((value, index) => value !== found[index]);
    if (at < 0) return undefined;
    const [shown, earned] = [found[at], expected[at]].map((value) => JSON.stringify(value).slice(0, 200));
    return fault(
      `The view "runs" gives run ${run} the ${RUN_COLUMNS[at - 1]} ${shown}, but its events give ${earned}.`,
    );
  }

  /** `unfolded` are the runs that broke the rules, for which no row can be derived. */
  reportUnclaimedRows(unfolded: ReadonlySet<string>): void {
    for (const [seq, run] of this.#rows.values())
      if (!unfolded.has(String(run))) this.#problems.add(strayRow(String(run), seq));
  }

  async #checkContent(runs: readonly FoldedRun[]): Promise<void> {
    const held = new Map<string, Set<string>>();
    if ((await this.#queries.select(selectAnyContent)).length > 0) {
      const ids = runs.map(({ state }) => state.run);
      for (const [run, hash] of await this.#queries.selectEach(selectContentSizes, ids))
        held.set(run, (held.get(run) ?? new Set<string>()).add(hash));
    }
    for (const { state } of runs)
      if (state.retained.length > 0 || held.has(state.run))
        await this.#checkContentOf(state, held.get(state.run) ?? new Set());
  }

  async #checkContentOf(state: RunState, held: ReadonlySet<string>): Promise<void> {
    const { run, retained } = state;
    const report = (hash: string, what: string): void =>
      this.#problems.add({ code: 'content-mismatch', message: `The content ${hash} of run ${run} ${what}.`, run });
    // Read after the content, so that whatever has just been erased is accounted for.
    let erasedBySeal = 0;
    let erasedByNow = 0;
    for (const [seq, body] of await this.#queries.select(selectStream, ERASURE_PREFIX + run)) {
      erasedByNow =
        (decodeLeaf(seq, body).data as Partial<ControlData<'content.erased@1'>> | null)?.throughVersion ?? 0;
      if (seq < this.#size) erasedBySeal = erasedByNow;
    }
    const lastNamedAt = new Map(retained.map(({ sha256: hash, version }) => [hash, version]));
    for (const [hash, version] of lastNamedAt)
      if (version > erasedByNow && !held.has(hash)) report(hash, 'is gone, and no erasure is recorded');
    for (const hash of held) {
      const version = lastNamedAt.get(hash) ?? 0;
      if (version <= erasedBySeal && !(await this.#hasMovedOn(state)))
        report(
          hash,
          version === 0 ? 'is not retained by any of its events' : 'is still held, though its erasure is recorded',
        );
      for (const [bytes] of await this.#queries.select(selectContent, run, hash))
        if (!contentMatches(bytes, hash)) report(hash, 'has been altered');
    }
  }
}

export function strayRow(run: string, seq?: number): Problem {
  const message = `The view "runs" lists a run ${run} that no event opens${seq === undefined ? '' : ` at seq ${seq}`}.`;
  return { code: 'projection-mismatch', message, seq, run };
}
