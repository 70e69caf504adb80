import type { SuiteSummary } from '../harness/suite-tally.ts';

const percent = (rate: number): string => `${(100 * rate).toFixed(1)}%`;

export function suiteText(summary: SuiteSummary): string {
  const { task, agent, planned, outcomes, notStarted, interval, oracle, baselines, runs } = summary;
  const counts = Object.entries({ ...outcomes, 'not started': notStarted }).filter(([, count]) => count > 0);
  const state = oracle.claimed > 0 ? `${oracle.stateCorrect} of ${oracle.claimed} with a claim` : 'no claims';
  const rows = {
    Outcomes: counts.map(([outcome, count]) => `${count} ${outcome}`).join(', '),
    'Pass rate': `${percent(summary.passRate)} (95% interval ${percent(interval.low)} to ${percent(interval.high)})`,
    Baselines:
      baselines &&
      `idle ${percent(baselines.idle)}, random ${percent(baselines.random)} ` +
        `(${baselines.seeds === planned ? 'same seeds' : `first ${baselines.seeds} seeds`})`,
    'State correct': state,
    'Actions correct': `${oracle.actionsCorrect} of ${planned}`,
    Completed: `${oracle.taskCompleted} of ${planned}`,
    Suite: summary.suite,
    [runs.length > 1 ? 'Runs' : 'Run']: runs.length > 1 ? `${runs[0]} to ${runs.at(-1)}` : runs[0],
  };
  return [
    `${task}, ${agent} agent: ${outcomes.passed} of ${planned} planned ${planned === 1 ? 'run' : 'runs'} passed`,
    ...Object.entries(rows).flatMap(([name, value]) => (value ? `  ${name.padEnd(17)}${value}` : [])),
  ].join('\n');
}
