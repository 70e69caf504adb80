// The browser runs this too, so it needs nothing of Node.
import { admitsRow, type CheckedFilter } from '../audit/runs/run-filter.ts';
import { timeSpan } from '../audit/runs/time-span.ts';
import type { ListedRun } from '../ledger/run-rows.ts';
import type { RunRow } from '../run/run-row.ts';

export const PAGE_SIZE = 50;

const names = ['search', 'outcome', 'kind', 'model', 'digest', 'refusal', 'label', 'since', 'until', 'before'] as const;

/** A list of runs as its address names it. `label` is `KEY=VALUE`, and `before` the seq that a page starts below. */
export type RunQuery = { readonly [Name in (typeof names)[number]]?: string };

export function queryFrom(given: Readonly<Record<string, string | undefined>>): RunQuery {
  return Object.fromEntries(names.filter((name) => given[name]).map((name) => [name, given[name]]));
}

/** The conditions that a query shares with the command line's filters. */
export function filterIn({ outcome, kind, model, digest, label, since, until }: RunQuery): CheckedFilter {
  const [key = '', ...value] = label?.split('=') ?? [];
  return {
    outcome: outcome?.split(','),
    kind: kind?.split(','),
    model,
    digest,
    labels: label === undefined ? undefined : { [key]: value.join('=') },
    since: since && timeSpan(since).start,
    until: until && timeSpan(until).end,
  };
}

/** A row that was tampered with may hold anything, and must still be listed. */
export function labelsOf({ labels }: RunRow): Readonly<Record<string, unknown>> {
  try {
    return { ...JSON.parse(labels) };
  } catch {
    return { unreadable: labels };
  }
}

export function matcherOf(query: RunQuery): (row: ListedRun) => boolean {
  const { search = '', refusal, before } = query;
  const filter = filterIn(query);
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const mentionsAll = (row: RunRow): boolean => {
    const labels = Object.entries(labelsOf(row)).map(([key, value]) => `${key}=${value}`);
    const { run, kind, outcome, model, digest, authorization_id, approved_by } = row;
    const text = [run, kind, outcome, model, digest, authorization_id, approved_by, row.refusal, ...labels];
    const lower = text.join(' ').toLowerCase();
    return words.every((word) => lower.includes(word));
  };
  return (row) =>
    (!before || row.seq < Number(before)) &&
    (!refusal || row.refusal === refusal) &&
    admitsRow(filter, row) &&
    (words.length === 0 || mentionsAll(row));
}
