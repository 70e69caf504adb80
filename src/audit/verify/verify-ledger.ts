import type { ControlData } from '../../ledger/control-events.ts';
import { keptSeal } from '../../ledger/kept-seal.ts';
import { decodeLeaf, type StoredEvent } from '../../ledger/leaf.ts';
import type { LedgerReader } from '../../ledger/ledger-reader.ts';
import { selectStream } from '../../ledger/statements.ts';
import type { Store } from '../../ledger/store.ts';
import { REMEMBERED, readSeal } from '../../ledger/stored-view.ts';
import { CONTROL_STREAM } from '../../ledger/streams.ts';
import { RANGE_SIZE, type RangeTask } from './check-range.ts';
import { strayRow } from './check-runs.ts';
import { checkSigner, faultInExtending, faultInKeptSeal } from './check-seals.ts';
import { checkTree } from './check-tree.ts';
import { performAll } from './lanes.ts';
import { type Problem, Problems, rangeProblem } from './problem.ts';
import { selectBeforeFirst, selectEventCount, selectStrayContent, selectStrayProjectionRows } from './statements.ts';

export interface VerifyOptions {
  /** The text of an earlier seal, which the ledger must extend. */
  readonly extends?: string;
  readonly onProgress?: (done: number, total: number) => void;
}

export interface Verification {
  readonly ok: boolean;
  /** The number of events that the seal covers. */
  readonly size: number;
  /** The first hundred of each code. */
  readonly problems: readonly Problem[];
  /** Only when `ok`: the number of runs, the seal that was verified, and the key that signed it. */
  readonly runs?: number;
  readonly seal?: string;
  readonly key?: string;
}

/** Checks everything in a ledger against its seal and the rules. Damage is a result, not an error. */
export async function verifyLedger(ledger: LedgerReader, options: VerifyOptions = {}): Promise<Verification> {
  const { store } = ledger;
  const kept = options.extends === undefined ? undefined : keptSeal(options.extends);
  const problems = new Problems();
  const memory = ledger.remembered.recall();
  for (const message of (await problems.during('storage-damaged', () => store.checkSchema())) ?? [])
    problems.add({ code: 'schema-changed', message });
  const found = await problems.during('seal-invalid', () => readSeal(store));
  if (!found) return { ok: false, size: 0, problems: problems.list() };
  const { seal, lastSeq } = found;
  const { size } = seal;
  const remembered = memory.get(seal.origin);

  const present = await checkExtent(store, size, lastSeq, problems);
  const controlEvents = (await problems.during('seal-invalid', () => readControlEvents(store, size))) ?? [];
  const rotations = controlEvents.filter(({ type }) => type === 'key.rotated@1').map(({ seq }) => seq);
  const shared = {
    size,
    revoked: revocationsIn(controlEvents),
    marks: [...rotations, remembered?.size ?? 0, kept?.size ?? 0],
  };
  const ranges: RangeTask[] = [];
  for (let from = 0; from < present; from += RANGE_SIZE)
    ranges.push({ ...shared, from, to: Math.min(present, from + RANGE_SIZE) });
  let done = 0;
  const results = await performAll(store, present, ['storage', ...ranges], (task) => {
    if (task === 'storage') return;
    done += task.to - task.from;
    options.onProgress?.(done, present);
  });
  for (const result of results) for (const problem of result.problems) problems.add(problem);
  await checkStrays(store, problems);

  const roots = await checkTree(store, seal, results, problems);
  const control = await checkSigner(seal, controlEvents, roots, ledger.keyring, problems);
  for (const message of [
    // The very same seal is extended by definition; what is wrong with the events under it is reported above.
    remembered && remembered.note !== seal.note && faultInExtending(seal, roots, remembered, REMEMBERED),
    kept &&
      (faultInKeptSeal(seal, kept, control, controlEvents[0]) ?? faultInExtending(seal, roots, kept, 'the given seal')),
  ])
    if (message) problems.add({ code: 'not-extended', message });

  const list = problems.list();
  if (list.length > 0) return { ok: false, size, problems: list };
  const runs = results.reduce((sum, result) => sum + result.runs, 0);
  return { ok: true, size, problems: [], runs, seal: seal.note, key: control?.key.text };
}

/** Compares the rows with the seal's size. Returns how far it is worth reading. */
async function checkExtent(store: Store, size: number, lastSeq: number, problems: Problems): Promise<number> {
  if (lastSeq < size - 1)
    problems.add(rangeProblem('event-missing', lastSeq + 1, size - 1, 'sealed, but cut from the end'));
  if (lastSeq >= size)
    problems.add(rangeProblem('event-unsealed', size, lastSeq, 'stored, but not covered by the seal'));
  const present = Math.min(size, lastSeq + 1);
  // A forged size with one far-off row must not send the scan through an endless gap.
  const [[count] = [0]] = (await problems.during('storage-damaged', () => store.select(selectEventCount))) ?? [];
  const limit = 2 * count + RANGE_SIZE;
  if (present > limit) problems.add(rangeProblem('event-missing', limit, present - 1, 'mostly missing'));
  return Math.min(present, limit);
}

/** Not proven one by one: the whole tree is about to be. */
async function readControlEvents(store: Store, size: number): Promise<StoredEvent[]> {
  const rows = await store.select(selectStream, CONTROL_STREAM);
  return rows.filter(([seq]) => seq < size).map(([seq, body]) => decodeLeaf(seq, body));
}

function revocationsIn(events: readonly StoredEvent[]): Map<string, number> {
  const revocations = events.filter(({ type, data }) => type === 'authorization.revoked@1' && data).reverse();
  return new Map(
    revocations.map(({ seq, data }) => [(data as ControlData<'authorization.revoked@1'>).authorization, seq]),
  );
}

/** Rows that lie in no range. */
async function checkStrays(store: Store, problems: Problems): Promise<void> {
  await problems.during('storage-damaged', async () => {
    for (const [seq] of await store.select(selectBeforeFirst))
      problems.add(rangeProblem('event-unsealed', seq, seq, 'stored, but not covered by the seal'));
  });
  await problems.during('projection-mismatch', async () => {
    for (const [run] of await store.select(selectStrayProjectionRows)) problems.add(strayRow(run));
  });
  await problems.during('content-mismatch', async () => {
    for (const [run] of await store.select(selectStrayContent))
      problems.add({ code: 'content-mismatch', message: `Content is held for a run ${run} that has no events.`, run });
  });
}
