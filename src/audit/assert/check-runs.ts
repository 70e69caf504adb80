import * as z from 'zod';
import { VouchlogError } from '../../errors.ts';
import type { LoadedRun } from '../../ledger/load-run.ts';
import type { SealedSource } from '../../ledger/sealed-view.ts';
import { type AuthorizationInput, parseAuthorization } from '../../run/parse-authorization.ts';
import { selectionOf } from '../bundle/selection.ts';
import { recheckContent } from '../replay/recheck-content.ts';
import type { RunFilter } from '../runs/run-filter.ts';
import { type RunSelection, selectRuns } from '../runs/select-runs.ts';
import { expectationOf, unmet } from './expectation.ts';
import { type AssertedRun, type Assertion, difference, differences, type Failure } from './failure.ts';
import type { Snapshot } from './snapshot.ts';

export interface AssertOptions extends RunSelection {
  /** The approval that every run must have run under: a file's bytes or text, or the document. */
  readonly authorization?: AuthorizationInput | undefined;
  /** Files and folders that, as they are now, must be what was reviewed. With `diff`, they narrow the change. */
  readonly covers?: readonly string[] | undefined;
  /** A git revision. The change from it to HEAD must be what was reviewed. */
  readonly diff?: string | undefined;
  readonly root?: string | undefined;
  /** Files that the caller will write, which `covers` does not count as code. */
  readonly outputs?: readonly string[] | undefined;
  /** Values by their path in the receipt, such as `{ 'execution.residency': 'cpu' }`. */
  readonly expect?: Readonly<Record<string, unknown>> | undefined;
  /** The path of a snapshot file. `update` writes it, if all else holds. */
  readonly snapshot?: string | undefined;
  readonly update?: boolean | undefined;
}

export type AssertSource = SealedSource & { readonly location: string };

const given = z.unknown().optional();

/** A condition that is misspelled or empty would be no condition at all, and JavaScript has no compiler to say so. */
const optionsSchema = z.strictObject({
  runs: given,
  filter: z
    .strictObject({
      outcome: given,
      kind: given,
      model: given,
      digest: given,
      labels: given,
      since: given,
      until: given,
    } satisfies Record<keyof RunFilter, unknown>)
    .optional(),
  authorization: given,
  covers: z.array(z.string()).min(1).optional(),
  diff: given,
  root: given,
  outputs: given,
  expect: given,
  snapshot: given,
  update: given,
} satisfies Record<keyof AssertOptions, unknown>);

type Check = (run: LoadedRun) => Failure[] | Promise<Failure[]>;

/** Authenticates and replays the selected runs, and holds each against every condition. Damage throws. */
export async function checkRuns(ledger: AssertSource, options: AssertOptions = {}): Promise<Assertion> {
  const { error } = optionsSchema.safeParse(options);
  if (error)
    throw new VouchlogError('invalid-input', `These are not the options of an assertion:\n${z.prettifyError(error)}`);
  requireProvable(ledger, options);
  const parsed = Object.entries(options.expect ?? {}).map(([path, value]) => expectationOf(path, value));
  const expectations = parsed.filter((expectation) => 'keys' in expectation);
  const failures: Failure[] = parsed.filter((expectation) => 'check' in expectation);
  const snapshot = await snapshotFor(options);
  const checks: Check[] = [
    ...(snapshot || expectations.some(({ keys }) => keys[0] === 'outcome') ? [] : [passed]),
    ...(options.authorization === undefined ? [] : [approvedBy(options.authorization)]),
    ...(options.covers || options.diff !== undefined ? [await covering(ledger, options)] : []),
    ({ receipt }) => expectations.flatMap((expectation) => unmet(expectation, receipt)),
    ({ receipt }) => (snapshot && !options.update ? snapshot.differences(receipt) : []),
  ];

  const runs: AssertedRun[] = [];
  const view = await ledger.view();
  for await (const loaded of selectRuns(view, options)) {
    await recheckContent(view, loaded);
    const { run, kind, outcome } = loaded.receipt;
    let found: Failure[] = [];
    for (const check of checks) found = found.concat(await check(loaded));
    if (options.update) snapshot?.add(loaded.receipt);
    runs.push({ run, kind, outcome, ok: found.length === 0, failures: found });
  }
  if (runs.length === 0) failures.push({ check: 'selection', message: 'No run matches, so nothing was checked.' });
  else if ((options.runs?.length ?? 0) > 1) failures.push(...unselected(options.runs ?? [], runs));
  const general = failures.concat(runs.length > 0 ? (snapshot?.missing() ?? []) : []);
  const ok = general.length === 0 && runs.every((run) => run.ok);
  if (ok && options.update) await snapshot?.write(options.snapshot as string);
  return { ok, failures: general, runs };
}

function requireProvable(ledger: AssertSource, { runs }: AssertOptions): void {
  if (selectionOf(ledger) !== 'unsigned' || (runs?.length && !runs.includes('latest'))) return;
  throw new VouchlogError(
    'integrity-broken',
    'This bundle is an unsigned selection, so a run that fails may have been taken out. Name the run by its id, or use a bundle that is whole or signed.',
  );
}

/** A run that was named but does not meet the filter must not drop out unnoticed. */
function unselected(references: readonly string[], runs: readonly AssertedRun[]): Failure[] {
  return references
    .filter((reference) => reference !== 'latest' && !runs.some(({ run }) => run.startsWith(reference.toUpperCase())))
    .map((reference) => ({ check: 'selection', message: `Run ${reference} does not meet the filter.` }));
}

async function snapshotFor({ snapshot, update }: AssertOptions): Promise<Snapshot | undefined> {
  if (snapshot === undefined && update)
    throw new VouchlogError('invalid-input', '--update writes a snapshot. Name its file with --snapshot.');
  if (snapshot === undefined) return undefined;
  const { Snapshot } = await import('./snapshot.ts');
  return update ? new Snapshot() : Snapshot.read(snapshot);
}

function passed({ receipt: { outcome, refusal } }: LoadedRun): Failure[] {
  if (outcome === 'passed') return [];
  const failure = difference('outcome', 'outcome', 'passed', outcome);
  return [refusal ? { ...failure, message: `${failure.message} (${refusal.code}: ${refusal.message})` } : failure];
}

function approvedBy(input: AuthorizationInput): Check {
  const pinned = parseAuthorization(input);
  if (!pinned.valid)
    throw new VouchlogError('invalid-input', [pinned.refusal.message, pinned.detail ?? []].flat().join('. '));
  return ({ state: { authorization } }) => {
    if (authorization?.id === pinned.id) return [];
    if (!authorization) return [difference('auth', 'authorization.id', pinned.id, undefined)];
    return differences('auth', { authorization: pinned.document }, { authorization: authorization.document });
  };
}

async function covering({ location }: AssertSource, options: AssertOptions): Promise<Check> {
  const { Coverage } = await import('./coverage.ts');
  const coverage = new Coverage({
    paths: options.covers ?? [],
    base: options.diff,
    root: options.root,
    pinned: options.authorization !== undefined,
    sourceConfig: options.filter?.kind?.includes('source-config') || options.expect?.kind === 'source-config',
    outputs: [location, `${location}-wal`, `${location}-shm`, options.snapshot ?? [], options.outputs ?? []].flat(),
  });
  return async ({ state }) => (await coverage.gaps(state)).map((message) => ({ check: 'covers', message }));
}
