import { sameName } from '../../ollama/model-name.ts';
import type { RunRow } from '../../run/run-row.ts';

// The explorer runs this in the browser, so it needs nothing of Node.

/** A run must meet every condition that is given. */
export interface RunFilter {
  /** Any of these. */
  readonly outcome?: readonly string[] | undefined;
  readonly kind?: readonly string[] | undefined;
  /** The approved `name:tag`, in any letter case. */
  readonly model?: string | undefined;
  /** The approved digest, or at least its first 12 characters. */
  readonly digest?: string | undefined;
  readonly labels?: Readonly<Record<string, string>> | undefined;
  /** Bounds on the start of a run, in UTC unless they name a zone. A day, month or quarter counts whole at both ends. */
  readonly since?: string | Date | undefined;
  readonly until?: string | Date | undefined;
}

/** Its bounds are ISO 8601 in UTC: `since` is inside the range, and `until` is not. */
export interface CheckedFilter extends RunFilter {
  readonly since?: string | undefined;
  readonly until?: string | undefined;
}

export function selectsAll({ labels = {}, ...conditions }: CheckedFilter): boolean {
  return Object.keys(labels).length === 0 && Object.values(conditions).every((value) => value === undefined);
}

interface Opening {
  readonly kind: string;
  readonly startedAt: string;
  readonly labels: RunFilter['labels'];
}

/** The conditions that a run's first event settles. */
export function admitsOpening(filter: CheckedFilter, run: Opening): boolean {
  const { kind, labels = {}, since, until } = filter;
  return (
    (!kind || kind.includes(run.kind)) &&
    (!since || run.startedAt >= since) &&
    (!until || run.startedAt < until) &&
    Object.entries(labels).every(([key, value]) => run.labels?.[key] === value)
  );
}

export function admitsRow(filter: CheckedFilter, row: RunRow): boolean {
  const { outcome, model, digest } = filter;
  return (
    (!outcome || outcome.includes(row.outcome)) &&
    (!model || sameName(model, row.model ?? '')) &&
    (!digest || (row.digest ?? '').startsWith(digest)) &&
    admitsOpening(filter, {
      kind: row.kind,
      startedAt: row.started_at,
      labels: filter.labels && JSON.parse(row.labels),
    })
  );
}
