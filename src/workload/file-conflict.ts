import type { Draws } from './draws.ts';
import { button, type Screen, type Widget, widget } from './screen.ts';

const FILES = [
  'Budget.xlsx',
  'Contract.pdf',
  'Diagram.png',
  'Inventory.csv',
  'Minutes.docx',
  'Notes.txt',
  'Roadmap.pptx',
  'Schedule.xlsx',
];
const CHOICES = [
  { name: 'Replace the file in the destination', result: 'Replaced' },
  { name: 'Skip this file', result: 'Skipped' },
  { name: 'Keep both files', result: 'Kept both' },
];
const CLASHES = 3;

const modified = (minute: number): string =>
  `Modified ${new Date(Date.UTC(2025, 1, 1, 0, minute)).toISOString().slice(0, 16).replace('T', ' ')}`;

const screen = (widgets: readonly Widget[]): Screen => ({
  window: 'Replace or Skip Files',
  instruction:
    'For each file: replace it if the source is newer than the destination, skip it if the source is older, ' +
    'and keep both if they were modified at the same time.',
  widgets,
});

export function fileConflict(draws: Draws): Screen {
  const files = draws.shuffle('files', FILES).slice(0, CLASHES);

  const clash = (resolved: readonly Widget[]): Screen => {
    const at = resolved.length;
    const file = files[at];
    if (file === undefined) return screen([widget('heading', 'Copying has finished'), ...resolved]);
    const destination = draws.below(`time/${at}`, 400_000);
    // From minutes to weeks, so that no single field of the date decides.
    const gap = 1 + draws.below(`gap/${at}`, 30 ** (1 + draws.below(`scale/${at}`, 3)));
    const source = destination + gap * (draws.below(`side/${at}`, 3) - 1);
    return screen([
      widget('heading', `The destination already has a file named "${file}"`),
      widget('progressbar', 'Conflict', `${at + 1} of ${CLASHES}`),
      widget('group', 'Source', modified(source)),
      widget('group', 'Destination', modified(destination)),
      ...draws
        .shuffle(`buttons/${at}`, CHOICES)
        .map(({ name, result }) => button(name, () => clash([...resolved, widget('listitem', file, result)]))),
    ]);
  };
  return clash([]);
}
