import type { Dice } from './dice.ts';
import type { Line, Model } from './model.ts';

const APPS = 'Calculator,Calendar,Mail,Media Player,Notepad,Paint,Photos,Terminal'.split(',');
const SYSTEM = 'Antimalware Service,Desktop Window Manager,Search Indexer,Service Host'.split(',');

export function endTaskModel(dice: Dice): Model {
  const apps = dice.arrange('apps', APPS);
  const system = dice.arrange('system', SYSTEM);
  const systemRank = dice.roll('rank', 5);
  const ranked: { name: string; isApp: boolean; mb: number }[] = [];
  for (let rank = 0; rank < 6; rank++) {
    const isApp = rank !== systemRank && rank !== 5;
    const mb = (ranked.at(-1)?.mb ?? 60) + dice.roll(`memory/${rank}`, 150) + 1;
    ranked.push({ name: (isApp ? apps : system).shift() as string, isApp, mb });
  }
  const rows = dice.arrange('rows', ranked);
  const largestAppMb = Math.max(...rows.filter((row) => row.isApp).map((row) => row.mb));
  const expected = rows.find((row) => row.mb === largestAppMb)?.name;
  let selected: string | undefined;
  let phase: 'list' | 'dialog' | 'ended' = 'list';

  return {
    window: 'Task Manager',
    instruction: 'End the app that uses the most memory, and confirm. Do not end a system process.',
    lines() {
      const lines: Line[] = [
        ['heading', 'Processes', null, false],
        ['button', 'End task', null, phase === 'list' && selected !== undefined],
      ];
      for (const { name, isApp, mb } of rows) {
        if (phase === 'ended' && name === selected) continue;
        lines.push(
          ['row', name, name === selected, phase === 'list'],
          ['cell', 'Type', isApp ? 'App' : 'System process', false],
          ['cell', 'Memory', `${mb} MB`, false],
        );
      }
      if (phase === 'ended') lines.push(['status', `${selected} was ended.`, null, false]);
      if (phase === 'dialog') {
        lines.push(['alertdialog', `Do you want to end ${selected}?`, 'Any unsaved data will be lost.', false]);
        for (const name of dice.arrange('buttons', ['End process', 'Cancel'])) lines.push(['button', name, null, true]);
      }
      return lines;
    },
    press(name) {
      if (name === 'End task') phase = 'dialog';
      else if (name === 'Cancel') phase = 'list';
      else if (name === 'End process') phase = 'ended';
      else selected = name;
    },
    distance: () =>
      (selected === expected ? { list: 2, dialog: 1, ended: 0 } : { list: 3, dialog: 4, ended: Infinity })[phase],
    facts: () => ({ largestAppMb }),
  };
}
