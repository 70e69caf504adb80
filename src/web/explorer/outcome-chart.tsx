import type { JSX } from 'preact';
import type { Period } from '../views.ts';
import { between, number } from './format.ts';
import { outcomeTones } from './parts.tsx';
import { href } from './route.ts';

const total = ({ outcomes }: Period): number => Object.values(outcomes).reduce((sum, count) => sum + count, 0);
const minute = (iso = ''): string => iso.slice(0, 16).replace('T', ' ').replace(' 00:00', '');

export function OutcomeChart({ periods }: { readonly periods: readonly Period[] }): JSX.Element {
  const most = Math.max(...periods.map(total));
  const [first] = periods;
  return (
    <figure class="chart">
      <span class="soft">{number(most)}</span>
      <div class="bars">
        {periods.map((period) => {
          const { since, until, outcomes } = period;
          if (total(period) === 0) return <span key={since} />;
          const counts = Object.entries(outcomes).map(([outcome, count]) => `${number(count)} ${outcome}`);
          const words = `From ${minute(since)}: ${counts.join(', ')}`;
          return (
            <a key={since} href={href('runs', { since, until })} title={words} aria-label={words}>
              {Object.entries(outcomeTones).map(
                ([outcome, tone]) =>
                  outcomes[outcome] && (
                    <span
                      key={outcome}
                      class={`swatch ${tone} ${outcome}`}
                      style={{ height: `${(100 * outcomes[outcome]) / most}%` }}
                    />
                  ),
              )}
            </a>
          );
        })}
      </div>
      <figcaption class="soft">
        <span>{minute(first?.since)}</span>
        <span>Each bar is {first && between(first.since, first.until)}</span>
        <span>{minute(periods.at(-1)?.until)}</span>
      </figcaption>
    </figure>
  );
}
