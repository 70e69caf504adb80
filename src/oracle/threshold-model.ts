import type { Dice } from './dice.ts';
import type { Line, Model } from './model.ts';

export function thresholdModel(dice: Dice): Model {
  const limit = dice.roll('limit', 700) + 200;
  const offset = dice.roll('side', 2) === 0 ? -dice.roll('gap', 9) : dice.roll('gap', 9) + 1;
  const reading = limit + offset;
  const expected = reading <= limit ? 'Approve' : 'Hold';
  let decision: string | undefined;

  return {
    window: 'Line Monitor',
    instruction: 'Approve the batch if the reading does not exceed the limit. Otherwise hold it.',
    lines() {
      const lines: Line[] = [
        ['heading', 'Pressure check', null, false],
        ['group', 'Reading', `${reading} kPa`, false],
        ['group', 'Limit', `${limit} kPa`, false],
      ];
      if (decision === 'Approve') lines.push(['status', 'The batch was approved.', null, false]);
      else if (decision === 'Hold') lines.push(['status', 'The batch is on hold.', null, false]);
      else for (const name of dice.arrange('buttons', ['Approve', 'Hold'])) lines.push(['button', name, null, true]);
      return lines;
    },
    press(name) {
      decision = name;
    },
    distance: () => (decision === undefined ? 1 : decision === expected ? 0 : Infinity),
    facts: () => ({ reading, limit }),
  };
}
