import type { Command } from 'commander';
import { checkFilter } from '../audit/runs/check-filter.ts';
import type { CheckedFilter } from '../audit/runs/run-filter.ts';
import { kinds } from '../run/events.ts';
import { outcomes } from '../run/outcome.ts';
import { type LabelFlag, labelOption } from './options.ts';
import { note } from './output.ts';

export interface FilterFlags extends LabelFlag {
  readonly outcome?: readonly string[];
  readonly kind?: readonly string[];
  readonly model?: string;
  readonly digest?: string;
  readonly since?: string;
  readonly until?: string;
}

function listed(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(',').map((value) => value.trim())];
}

export function withFilters(command: Command): Command {
  return command
    .optionsGroup('Run filters:')
    .option('--outcome <list>', `any of ${outcomes.join(', ')}`, listed)
    .option('--kind <list>', `any of ${kinds.join(', ')}`, listed)
    .option('--model <tag>', 'the approved model')
    .option('--digest <hex>', 'the approved digest, or at least its first 12 characters')
    .addOption(labelOption('runs with this label; may be repeated'))
    .option('--since <date>', 'started on or after this date or time; UTC unless it names a zone')
    .option('--until <date>', 'started by the end of this date, or before this time')
    .optionsGroup('Options:');
}

/** Also says how it read the dates, so that nobody has to guess the time zone. */
export async function filterOf({
  outcome,
  kind,
  model,
  digest,
  label,
  ...period
}: FilterFlags): Promise<CheckedFilter> {
  const { since, until } = period;
  const filter = await checkFilter({ outcome, kind, model, digest, labels: label, since, until });
  const bounds = [filter.since && `at or after ${filter.since}`, filter.until && `before ${filter.until}`];
  if (filter.since || filter.until) note(`Runs started ${bounds.filter(Boolean).join(' and ')} (UTC).`);
  return filter;
}
