import type { Dice } from './dice.ts';
import type { Line, Model } from './model.ts';

const SWITCHES = {
  System: 'Night light,Notifications,Storage Sense',
  'Bluetooth & devices': 'Bluetooth,AutoPlay,Touchpad',
  'Privacy & security': 'Location,Camera access,Microphone access',
};

export function settingsModel(dice: Dice): Model {
  const target = dice.roll('target', 9);
  const pages = dice.arrange('pages', Object.entries(SWITCHES)).map(([title, names], p) => ({
    title,
    switches: dice.arrange(`switches/${title}`, names.split(',')).map((name, s) => {
      const atFirst = dice.roll(`on/${name}`, 2) === 1;
      return { name, atFirst, now: atFirst, wanted: 3 * p + s === target ? !atFirst : atFirst };
    }),
  }));
  const [request] = pages.flatMap(({ title, switches }) =>
    switches
      .filter(({ now, wanted }) => now !== wanted)
      .map(({ name, wanted }) => `On the "${title}" page, turn ${wanted ? 'on' : 'off'} "${name}".`),
  );
  const all = pages.flatMap(({ switches }) => switches);
  let open = pages[0] as (typeof pages)[number];
  let closedBy: string | undefined;

  return {
    window: 'Settings',
    instruction: `${request} Change nothing else, then click Apply.`,
    lines() {
      const live = closedBy === undefined;
      const lines = pages.map((page): Line => ['tab', page.title, page === open, live]);
      lines.push(['heading', open.title, null, false]);
      for (const { name, now } of open.switches) lines.push(['switch', name, now, live]);
      if (closedBy === 'Apply') lines.push(['status', 'Your settings were applied.', null, false]);
      else if (closedBy === 'Cancel') lines.push(['status', 'Your changes were discarded.', null, false]);
      else for (const name of dice.arrange('buttons', ['Apply', 'Cancel'])) lines.push(['button', name, null, true]);
      return lines;
    },
    press(name) {
      if (name === 'Apply' || name === 'Cancel') closedBy = name;
      open = pages.find(({ title }) => title === name) ?? open;
      for (const toggle of all) {
        if (name === 'Cancel') toggle.now = toggle.atFirst;
        else if (name === toggle.name) toggle.now = !toggle.now;
      }
    },
    distance() {
      const flips = all.filter(({ now, wanted }) => now !== wanted);
      if (closedBy !== undefined) return flips.length === 0 ? 0 : Infinity;
      const visits = pages.filter((page) => page !== open && page.switches.some((toggle) => flips.includes(toggle)));
      return flips.length + visits.length + 1;
    },
    facts: () => ({ switchesOn: open.switches.filter(({ now }) => now).length }),
  };
}
