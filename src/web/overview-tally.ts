import type { Receipt } from '../run/receipt-schema.ts';
import type { RunRow } from '../run/run-row.ts';
import type { ModelUse, Overview, Period } from './views.ts';

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const MOST_BARS = 64;
const FEWEST_BARS = 16;
const BAR_WIDTHS = [1, 5, 15, 60, 180, 360, 720, 1440].map((minutes) => minutes * MINUTE);

type Counter = Map<string, number>;

function add(counter: Counter, key: string, count = 1): void {
  counter.set(key, (counter.get(key) ?? 0) + count);
}

/** Whether a run may have seen a model other than the approved one, which only its events tell. */
export function sawAnotherModel({ refusal }: RunRow): boolean {
  return refusal === 'identity-mismatch' || refusal === 'identity-changed';
}

/** Counts runs for the overview. Give them newest first. */
export class OverviewTally {
  #runs = 0;
  readonly #outcomes: Counter = new Map();
  readonly #kinds: Counter = new Map();
  readonly #refusals: Counter = new Map();
  readonly #minutes = new Map<number, Counter>();
  readonly #models = new Map<string, ModelUse>();

  add(row: RunRow, seen?: Receipt['model']): void {
    this.#runs++;
    add(this.#outcomes, row.outcome);
    add(this.#kinds, row.kind);
    if (row.refusal) add(this.#refusals, row.refusal);
    const minute = Math.floor(Date.parse(row.started_at) / MINUTE) * MINUTE;
    if (!Number.isNaN(minute)) {
      if (!this.#minutes.has(minute)) this.#minutes.set(minute, new Map());
      add(this.#minutes.get(minute) as Counter, row.outcome);
    }
    if (row.model && row.digest) this.#addModel(row, row.model, row.digest, null);
    const other = [seen?.before, seen?.after].find((model) => model && model.digest !== row.digest);
    if (other) this.#addModel(row, other.tag, other.digest, row.digest);
  }

  #addModel({ run, started_at }: RunRow, tag: string, digest: string, insteadOf: string | null): void {
    const key = `${tag} ${digest} ${insteadOf}`;
    const use = this.#models.get(key) ?? { tag, digest, insteadOf, runs: 0, lastRun: run, lastAt: started_at };
    use.runs++;
    this.#models.set(key, use);
  }

  overview(): Overview {
    return {
      runs: this.#runs,
      outcomes: Object.fromEntries(this.#outcomes),
      kinds: Object.fromEntries(this.#kinds),
      refusals: Object.fromEntries(this.#refusals),
      periods: this.#periods(),
      models: [...this.#models.values()].sort((a, b) => a.tag.localeCompare(b.tag, 'en') || b.runs - a.runs),
    };
  }

  /** Periods of one round length with none left out, the last of which holds the newest run. */
  #periods(): Period[] {
    const minutes = [...this.#minutes.keys()].sort((a, b) => a - b);
    const [first, last] = [minutes[0], minutes.at(-1)];
    if (first === undefined || last === undefined) return [];
    const least = (last - first) / (MOST_BARS - 2);
    const width = BAR_WIDTHS.find((round) => round >= least) ?? Math.ceil(least / DAY) * DAY;
    const end = Math.floor(last / width) + 1;
    const start = Math.min(Math.floor(first / width), end - FEWEST_BARS);
    const counters = Array.from({ length: end - start }, (): Counter => new Map());
    for (const [minute, outcomes] of this.#minutes) {
      const counter = counters[Math.floor(minute / width) - start] as Counter;
      for (const [outcome, count] of outcomes) add(counter, outcome, count);
    }
    const edge = (index: number): string => new Date((start + index) * width).toISOString();
    return counters.map((counter, index) => ({
      since: edge(index),
      until: edge(index + 1),
      outcomes: Object.fromEntries(counter),
    }));
  }
}
