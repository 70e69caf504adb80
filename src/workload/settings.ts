import type { Draws } from './draws.ts';
import { button, type Screen, widget } from './screen.ts';

const PAGES = [
  { title: 'System', names: ['Night light', 'Notifications', 'Storage Sense'] },
  { title: 'Bluetooth & devices', names: ['Bluetooth', 'AutoPlay', 'Touchpad'] },
  { title: 'Privacy & security', names: ['Location', 'Camera access', 'Microphone access'] },
];

export function settings(draws: Draws): Screen {
  const switches = draws
    .shuffle('pages', PAGES)
    .flatMap(({ title, names }) => draws.shuffle(`switches/${title}`, names).map((name) => ({ page: title, name })));
  const pages = [...new Set(switches.map(({ page }) => page))];
  const initiallyOn = switches.map(({ name }) => name).filter((name) => draws.below(`on/${name}`, 2) === 1);
  const asked = switches[draws.below('target', switches.length)] as (typeof switches)[number];
  const instruction =
    `On the "${asked.page}" page, turn ${initiallyOn.includes(asked.name) ? 'off' : 'on'} "${asked.name}". ` +
    'Change nothing else, then click Apply.';

  const screen = (shown: string, on: readonly string[], closedWith?: string): Screen => {
    const whileOpen = (next: () => Screen): (() => Screen) | undefined => (closedWith ? undefined : next);
    const flipped = (name: string): string[] => (on.includes(name) ? on.filter((it) => it !== name) : [...on, name]);
    return {
      window: 'Settings',
      instruction,
      widgets: [
        ...pages.map((page) =>
          widget(
            'tab',
            page,
            page === shown,
            whileOpen(() => screen(page, on)),
          ),
        ),
        widget('heading', shown),
        ...switches
          .filter(({ page }) => page === shown)
          .map(({ name }) =>
            widget(
              'switch',
              name,
              on.includes(name),
              whileOpen(() => screen(shown, flipped(name))),
            ),
          ),
        ...(closedWith
          ? [widget('status', closedWith)]
          : draws.shuffle('buttons', [
              button('Apply', () => screen(shown, on, 'Your settings were applied.')),
              button('Cancel', () => screen(shown, initiallyOn, 'Your changes were discarded.')),
            ])),
      ],
    };
  };
  return screen(pages[0] as string, initiallyOn);
}
