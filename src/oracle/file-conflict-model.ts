import type { Dice } from './dice.ts';
import type { Line, Model } from './model.ts';

const NAMES =
  'Budget.xlsx Contract.pdf Diagram.png Inventory.csv Minutes.docx Notes.txt Roadmap.pptx Schedule.xlsx'.split(' ');
const REPLACE = 'Replace the file in the destination';
const SKIP = 'Skip this file';
const KEEP = 'Keep both files';
const EXPECTED = { newer: REPLACE, older: SKIP, same: KEEP };
const DAYS_OF_2025 = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** Takes minutes since 2025-02-01 00:00. Every time that can be drawn falls in 2025. */
function stamp(minutes: number): string {
  const sinceNewYear = minutes + 31 * 1440;
  let day = Math.floor(sinceNewYear / 1440);
  let month = 0;
  for (const days of DAYS_OF_2025) {
    if (day < days) break;
    day -= days;
    month++;
  }
  const two = (number: number): string => String(number).padStart(2, '0');
  const clock = `${two(Math.floor(sinceNewYear / 60) % 24)}:${two(sinceNewYear % 60)}`;
  return `Modified 2025-${two(month + 1)}-${two(day + 1)} ${clock}`;
}

export function fileConflictModel(dice: Dice): Model {
  const clashes = dice
    .arrange('files', NAMES)
    .slice(0, 3)
    .map((file, k) => {
      const scale = dice.roll(`scale/${k}`, 3);
      const gap = dice.roll(`gap/${k}`, scale === 0 ? 30 : scale === 1 ? 900 : 27_000) + 1;
      const side = dice.roll(`side/${k}`, 3);
      const there = dice.roll(`time/${k}`, 400_000);
      const here = side === 0 ? there - gap : side === 2 ? there + gap : there;
      const relation: keyof typeof EXPECTED = here > there ? 'newer' : here < there ? 'older' : 'same';
      return { file, here, there, relation };
    });
  const pressed: string[] = [];

  return {
    window: 'Replace or Skip Files',
    instruction:
      'For each file: replace it if the source is newer than the destination, skip it if the source is older, and keep both if they were modified at the same time.',
    lines() {
      const k = pressed.length;
      const clash = clashes[k];
      if (!clash) {
        const result = (name?: string): string =>
          name === REPLACE ? 'Replaced' : name === SKIP ? 'Skipped' : 'Kept both';
        return [
          ['heading', 'Copying has finished', null, false],
          ...clashes.map(({ file }, index): Line => ['listitem', file, result(pressed[index]), false]),
        ];
      }
      return [
        ['heading', `The destination already has a file named "${clash.file}"`, null, false],
        ['progressbar', 'Conflict', `${k + 1} of 3`, false],
        ['group', 'Source', stamp(clash.here), false],
        ['group', 'Destination', stamp(clash.there), false],
        ...dice.arrange(`buttons/${k}`, [REPLACE, SKIP, KEEP]).map((name): Line => ['button', name, null, true]),
      ];
    },
    press(name) {
      pressed.push(name);
    },
    distance: () => clashes.filter(({ relation }, k) => pressed[k] !== EXPECTED[relation]).length,
    facts: () => ({ source: clashes[pressed.length]?.relation }),
  };
}
