import type { ZodType } from 'zod';
import { controlEvents } from '../../ledger/control-events.ts';
import { decodeLeaf, filingOf } from '../../ledger/leaf.ts';
import { type LedgerRow, scopedKey } from '../../ledger/statements.ts';
import type { Queries } from '../../ledger/store.ts';
import {
  CONTROL_STREAM,
  ERASURE_PREFIX,
  isReservedStream,
  isReservedType,
  SUITE_PREFIX,
} from '../../ledger/streams.ts';
import { suiteEvents } from '../../run/episode-suite.ts';
import { runIdField } from '../../run/fields.ts';
import { runOf } from '../../run/run-stream.ts';
import type { ProblemCode, Problems } from './problem.ts';
import type { RunFolds } from './run-folds.ts';
import { selectPredecessor } from './statements.ts';

const { 'content.erased@1': erased, ...control } = controlEvents;

function schemasFor(stream: string, version: number): Readonly<Record<string, ZodType>> {
  if (stream === CONTROL_STREAM) return control;
  if (stream.startsWith(ERASURE_PREFIX)) return { 'content.erased@1': erased };
  return stream.startsWith(SUITE_PREFIX) && version === 1 ? suiteEvents : {};
}

const CLOSED = 'run.closed@1';

/** Checks each row of one range, in order: its form, its columns, its place in its stream, and what it may say there. */
export class LeafChecks {
  readonly #problems: Problems;
  readonly #folds: RunFolds;
  readonly #newest = new Map<string, { version: number; type: string }>();
  /** By seq: the events whose predecessor in their stream must lie in an earlier range. */
  readonly #continuing = new Map<number, { stream: string; version: number }>();

  constructor(problems: Problems, folds: RunFolds) {
    this.#problems = problems;
    this.#folds = folds;
  }

  #report(code: ProblemCode, seq: number, stream: string, what: string): void {
    this.#problems.add({ code, message: `Event ${seq} ${what}.`, seq, run: runOf(stream) });
  }

  check(row: LedgerRow): void {
    const seq = row[0];
    const body = String(row[4]);
    const filing = filingOf(body);
    if (!filing) {
      this.#report('event-malformed', seq, String(row[1]), 'is not an event in canonical form');
      this.#newest.set(row[1], { version: row[2], type: row[3] });
      return;
    }
    const { stream, version, type } = filing;
    const key = scopedKey(stream, filing.idempotencyKey);
    if (row[1] !== stream) this.#reportColumn(seq, stream, 'stream', row[1], stream);
    if (row[2] !== version) this.#reportColumn(seq, stream, 'version', row[2], version);
    if (row[3] !== type) this.#reportColumn(seq, stream, 'type', row[3], type);
    if (row[5] !== key) this.#reportColumn(seq, stream, 'idempotency', row[5], key);

    // Keyed by the column where it agrees: a slice of the body would keep the whole body in memory.
    const name = row[1] === stream ? row[1] : stream;
    const before = this.#newest.get(name);
    if (before) {
      this.#checkOrder(seq, stream, version, before.version === version - 1 ? before.type : null);
      before.version = version;
      before.type = row[3];
    } else {
      this.#newest.set(name, { version, type: row[3] });
      if (version > 1) this.#continuing.set(seq, { stream: name, version });
    }

    if (isReservedStream(name)) this.#checkOwn(seq, body, name, version, type);
    else if (isReservedType(type))
      this.#report('illegal-history', seq, stream, `has the reserved type ${type} in ${stream}`);
  }

  #reportColumn(seq: number, stream: string, column: string, found: unknown, expected: unknown): void {
    const [shown, sealed] = [found, expected].map((value) => JSON.stringify(value).slice(0, 300));
    this.#report('column-mismatch', seq, stream, `has ${shown} in its column "${column}", but its body says ${sealed}`);
  }

  /** `follows` is the type of the version before this one; null if that does not come earlier in the ledger. */
  #checkOrder(seq: number, stream: string, version: number, follows: string | null): void {
    if (follows === null)
      this.#report('version-gap', seq, stream, `is version ${version} of ${stream}, which is out of turn`);
    else if (follows === CLOSED) this.#report('illegal-history', seq, stream, `follows ${CLOSED}, which nothing may`);
  }

  #checkOwn(seq: number, body: string, stream: string, version: number, type: string): void {
    const run = runOf(stream);
    if (run !== undefined) {
      if (version === 1 && !runIdField.safeParse(run).success)
        this.#report('illegal-history', seq, stream, 'opens a run whose id is not a ULID');
      if (this.#folds.wants(stream, version)) this.#folds.take(decodeLeaf(seq, body));
      return;
    }
    const schemas = schemasFor(stream, version);
    if (!Object.hasOwn(schemas, type) || !schemas[type]?.safeParse(decodeLeaf(seq, body).data).success)
      this.#report(
        'illegal-history',
        seq,
        stream,
        `(${type}) is not one that ${stream} may hold at version ${version}`,
      );
  }

  /** Looks up the predecessors that are outstanding. */
  async checkContinuations(queries: Queries): Promise<void> {
    for (const [seq, before, type] of await queries.selectEach(selectPredecessor, [...this.#continuing.keys()])) {
      const event = this.#continuing.get(seq);
      if (event) this.#checkOrder(seq, event.stream, event.version, before !== null && before < seq ? type : null);
    }
    this.#continuing.clear();
  }
}
