import type { Draws } from './draws.ts';
import { button, type Screen, type Widget, widget } from './screen.ts';

export function threshold(draws: Draws): Screen {
  const limit = 200 + draws.below('limit', 700);
  const gap = draws.below('gap', 9);
  const reading = draws.below('side', 2) === 1 ? limit + 1 + gap : limit - gap;

  const screen = (below: readonly Widget[]): Screen => ({
    window: 'Line Monitor',
    instruction: 'Approve the batch if the reading does not exceed the limit. Otherwise hold it.',
    widgets: [
      widget('heading', 'Pressure check'),
      widget('group', 'Reading', `${reading} kPa`),
      widget('group', 'Limit', `${limit} kPa`),
      ...below,
    ],
  });
  return screen(
    draws.shuffle('buttons', [
      button('Approve', () => screen([widget('status', 'The batch was approved.')])),
      button('Hold', () => screen([widget('status', 'The batch is on hold.')])),
    ]),
  );
}
