import { existsSync } from 'node:fs';
import * as z from 'zod';
import { messageOf, VouchlogError } from '../../errors.ts';
import { readInput, writeOutput } from '../../files.ts';
import { canonicalJson } from '../../proof/canonical-json.ts';
import { parseJson } from '../../proof/parse-json.ts';
import type { Receipt } from '../../run/receipt-schema.ts';
import { differences, type Failure } from './failure.ts';

const SCHEMA = 'vouchlog/snapshot@1';

const name = z.union([z.string(), z.number()]).nullish();
/** Only what messages quote is held to a type. Any other edit shows as a difference. */
const entrySchema = z.looseObject({
  kind: name,
  outcome: name,
  task: z.looseObject({ task: name, agent: name, seed: name }).nullish(),
});
const snapshotSchema = z.strictObject({ schema: z.literal(SCHEMA), receipts: z.array(entrySchema).min(1) });

type Entry = Record<string, unknown>;

/** What is the same when the same job runs again. Messages quote ids and times; `omitted` would count the snapshot. */
function entryOf(receipt: Receipt): Entry {
  const { run: _run, labels: _labels, asOf: _asOf, startedAt: _start, endedAt: _end, ...stable } = receipt;
  const { authorization, evidence, refusal, stops, task } = receipt;
  const entry = {
    ...stable,
    refusal: refusal && { code: refusal.code, stage: refusal.stage },
    stops: stops.map((stop) => ({ ...stop, message: undefined })),
    authorization: authorization && { ...authorization, expiresAt: undefined },
    evidence: { files: Object.fromEntries(evidence.files.map(({ path, ...file }) => [path, file])) },
    task: task && { ...task, suite: undefined },
  };
  return JSON.parse(JSON.stringify(entry));
}

/** A set of receipts: every run must be one of them, and each of them must be some run. */
export class Snapshot {
  readonly #entries: Map<string, Entry>;
  readonly #byIdentity = new Map<string, Entry[]>();
  readonly #unseen: Set<Entry>;

  constructor(entries: readonly Entry[] = []) {
    this.#entries = new Map(entries.map((entry) => [canonicalJson(entry), entry]));
    this.#unseen = new Set(this.#entries.values());
    for (const entry of this.#unseen)
      if (!this.#byIdentity.get(identity(entry))?.push(entry)) this.#byIdentity.set(identity(entry), [entry]);
  }

  static async read(path: string): Promise<Snapshot> {
    if (!existsSync(path))
      throw new VouchlogError(
        'unreadable-file',
        `There is no snapshot ${path}. Write it with --update, and commit it.`,
      );
    const bytes = await readInput(path, 'snapshot');
    try {
      const parsed = snapshotSchema.safeParse(parseJson(bytes));
      if (parsed.success) return new Snapshot(parsed.data.receipts);
      throw new Error(`expected {"schema": "${SCHEMA}", "receipts": […]}, with at least one receipt`);
    } catch (cause) {
      const message = `${path} is not a snapshot: ${messageOf(cause)}. Mend it, or write it again with --update.`;
      throw new VouchlogError('invalid-input', message, { cause });
    }
  }

  add(receipt: Receipt): void {
    const entry = entryOf(receipt);
    this.#entries.set(canonicalJson(entry), entry);
  }

  /** In an order that does not depend on that of the runs, so that an update changes only what changed. */
  write(path: string): Promise<void> {
    const receipts = [...this.#entries]
      .map(([text, entry]) => ({ entry, key: `${identity(entry)}\n${text}` }))
      .sort((a, b) => (a.key < b.key ? -1 : 1))
      .map(({ entry }) => entry);
    return writeOutput(path, `${JSON.stringify({ schema: SCHEMA, receipts }, null, 2)}\n`);
  }

  /** How a receipt differs from the entry that it is most like. */
  differences(receipt: Receipt): Failure[] {
    const actual = entryOf(receipt);
    const same = this.#entries.get(canonicalJson(actual));
    const [nearest] = (same ? [same] : (this.#byIdentity.get(identity(actual)) ?? []))
      .map((entry) => ({ entry, failures: differences('snapshot', entry, actual) }))
      .sort((a, b) => a.failures.length - b.failures.length);
    if (!nearest) return [{ check: 'snapshot', message: `The snapshot holds no ${identity(actual)} run.` }];
    this.#unseen.delete(nearest.entry);
    return nearest.failures;
  }

  /** The entries that no run came near. */
  missing(): Failure[] {
    return [...this.#unseen].map((entry) => ({
      check: 'snapshot',
      message: `The snapshot holds a ${entry.outcome} ${identity(entry)} run that is not among the selected runs.`,
    }));
  }
}

/** What tells the runs of one job apart. */
function identity({ kind, task }: Entry): string {
  const episode = task as Receipt['task'] | undefined;
  return episode ? `${episode.task} (agent ${episode.agent}, seed ${episode.seed})` : String(kind);
}
