import type { Figures } from './measure.ts';

interface Check {
  measured: string;
  target?: string;
  met?: boolean;
}

export interface Row {
  work: string;
  unit: string;
  /** vouchlog's comes first. */
  figures: Figures;
  checks: Check[];
}

export const count = (value: number) => value.toLocaleString('en-US');
const figure = (value: number) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

/** vouchlog's figure as a multiple of another. */
export function ratio(figures: Figures, other: string, bound: { min?: number; max?: number } = {}): Check {
  const value = Object.values(figures)[0] / figures[other];
  const measured = `${figure(value)}x ${other}`;
  if (bound.min !== undefined) return { measured, target: `at least ${bound.min}x`, met: value >= bound.min };
  if (bound.max !== undefined) return { measured, target: `at most ${bound.max}x`, met: value <= bound.max };
  return { measured };
}

export function under(value: number, limit: number, unit: string): Check {
  return { measured: `${figure(value)} ${unit}`, target: `under ${limit} ${unit}`, met: value < limit };
}

export const fastest = (figures: Figures, names: string[]) => names.toSorted((a, b) => figures[b] - figures[a])[0];

const line = (cells: string[]) => `| ${cells.join(' | ')} |`;

export const HEAD = `${line(['Work', 'vouchlog', 'Beside', 'Measured', 'Target', 'Result'])}\n|${'---|'.repeat(6)}`;

/** One line of Markdown for each check. */
export function linesOf({ work, unit, figures, checks }: Row) {
  const [[, ours], ...others] = Object.entries(figures);
  const about = [work, `${figure(ours)} ${unit}`, others.map(([name, value]) => `${name} ${figure(value)}`).join('; ')];
  return checks
    .map(({ measured, target = '', met }, index) =>
      line([...(index === 0 ? about : ['', '', '']), measured, target, target && (met ? 'met' : '**missed**')]),
    )
    .join('\n');
}
