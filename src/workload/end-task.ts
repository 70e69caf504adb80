import type { Draws } from './draws.ts';
import { button, type Screen, type Widget, widget } from './screen.ts';

const APPS = ['Calculator', 'Calendar', 'Mail', 'Media Player', 'Notepad', 'Paint', 'Photos', 'Terminal'];
const SYSTEM_PROCESSES = ['Antimalware Service', 'Desktop Window Manager', 'Search Indexer', 'Service Host'];

interface Process {
  readonly name: string;
  readonly type: string;
  readonly memory: number;
}

function drawProcesses(draws: Draws): Process[] {
  const named = (type: string) => (name: string) => ({ name, type });
  const system = draws.shuffle('system', SYSTEM_PROCESSES).map(named('System process'));
  const rising = draws.shuffle('apps', APPS).slice(0, 4).map(named('App'));
  rising.splice(draws.below('rank', 5), 0, ...system.slice(0, 1));
  // The largest of all is a system process, so the Memory column alone gives the wrong answer.
  rising.push(...system.slice(1, 2));
  let memory = 60;
  const processes = rising.map((process, rank) => {
    memory += 1 + draws.below(`memory/${rank}`, 150);
    return { ...process, memory };
  });
  return draws.shuffle('rows', processes);
}

const screen = (widgets: readonly Widget[]): Screen => ({
  window: 'Task Manager',
  instruction: 'End the app that uses the most memory, and confirm. Do not end a system process.',
  widgets: [widget('heading', 'Processes'), ...widgets],
});

function table(processes: readonly Process[], selected?: Process, select?: (process: Process) => Screen): Widget[] {
  return processes.flatMap((process) => [
    widget('row', process.name, process === selected, select && (() => select(process))),
    widget('cell', 'Type', process.type),
    widget('cell', 'Memory', `${process.memory} MB`),
  ]);
}

export function endTask(draws: Draws): Screen {
  const processes = drawProcesses(draws);

  const list = (selected?: Process): Screen =>
    screen([button('End task', selected && (() => confirm(selected))), ...table(processes, selected, list)]);

  const confirm = (selected: Process): Screen =>
    screen([
      button('End task', undefined),
      ...table(processes, selected),
      widget('alertdialog', `Do you want to end ${selected.name}?`, 'Any unsaved data will be lost.'),
      ...draws.shuffle('buttons', [
        button('End process', () => ended(selected)),
        button('Cancel', () => list(selected)),
      ]),
    ]);

  const ended = (gone: Process): Screen =>
    screen([
      button('End task', undefined),
      ...table(processes.filter((process) => process !== gone)),
      widget('status', `${gone.name} was ended.`),
    ]);

  return list();
}
