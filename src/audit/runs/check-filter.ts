import { VouchlogError } from '../../errors.ts';
import { kinds } from '../../run/events.ts';
import { outcomes } from '../../run/outcome.ts';
import type { CheckedFilter, RunFilter } from './run-filter.ts';

const invalid = (message: string): VouchlogError => new VouchlogError('invalid-input', message);

/** Refuses a condition that no run could meet, which would otherwise pass for an empty period. */
export async function checkFilter(filter: RunFilter = {}): Promise<CheckedFilter> {
  const { model, labels } = filter;
  const digest = filter.digest?.toLowerCase().replace(/^sha256[:-]/, '');
  if (digest !== undefined && !/^[0-9a-f]{12,64}$/.test(digest))
    throw invalid(`The digest "${filter.digest}" is not 12 to 64 hex characters. "vouchlog models" lists digests.`);
  if (model !== undefined && !model.includes(':'))
    throw invalid(`The model "${model}" has no tag. Write it as it was approved, such as ${model}:latest.`);
  const [since, until] = [await bound(filter.since, 'start'), await bound(filter.until, 'end')];
  if (since && until && since >= until) throw invalid(`The period from ${since} to ${until} is empty. Check its ends.`);
  const [outcome, kind] = [among(filter.outcome, outcomes, 'outcome'), among(filter.kind, kinds, 'kind')];
  return { outcome, kind, model, digest, labels, since, until };
}

function among(given: readonly string[] | undefined, known: readonly string[], what: string): string[] | undefined {
  const unknown = given?.find((value) => !known.includes(value));
  if (unknown !== undefined) throw invalid(`"${unknown}" is no ${what} of a run. Choose from ${known.join(', ')}.`);
  return given?.length ? [...given] : undefined;
}

async function bound(time: string | Date | undefined, side: 'start' | 'end'): Promise<string | undefined> {
  if (time === undefined) return undefined;
  const text = typeof time === 'string' ? time : (time.toJSON() ?? String(time));
  return new Date(text).toJSON() === text ? text : (await import('./time-span.ts')).timeSpan(text)[side];
}
