// How long Chromium takes to show what `vouchlog ui` serves. Alone: tsx test/bench/explorer.ts [RUNS [ROUNDS]]
import { fileURLToPath } from 'node:url';
import { launchChromium } from '../support/chromium.ts';
import { workspace } from '../support/cli.ts';
import { startUi } from '../support/explorer.ts';
import { needs } from '../support/needs.ts';
import { type Fixture, ledgerOfRuns } from './fixtures.ts';
import { FULL, interleaved, mapValues, type Sizes } from './measure.ts';
import { count, HEAD, linesOf, type Row, ratio } from './table.ts';

const FEW = 100;
const ON_FEW = `its time at ${FEW}`;

const views = {
  'the first list': () => ['runs', '.list'],
  'one run': ({ run }: Fixture) => [`runs/${run}`, '.receipt'],
};

/** From the start of navigation until the element is in the page, by the page's own clock. */
async function shownMs(page, url: string, [route, selector]: string[]): Promise<number> {
  // Between two addresses that differ only after the #, nothing would load.
  await page.goto('about:blank');
  await page.goto(`${url}#/${route}`, { waitUntil: 'commit' });
  const found = await page.waitForFunction((wanted) => document.querySelector(wanted) && performance.now(), selector);
  return found.jsonValue();
}

/** Serves a ledger for as long as `use` takes. The fixtures' key is in this process's own folder. */
async function served<Value>({ file }: Fixture, use: (ui) => Promise<Value>) {
  const space = workspace();
  const env = { VOUCHLOG_HOME: process.env.VOUCHLOG_HOME };
  const ui = await startUi({ start: (args) => space.start(args, { env }) }, '--ledger', file);
  return use(ui).finally(ui.stop);
}

export async function* explorer({ runs, rounds }: Sizes): AsyncGenerator<Row> {
  const { skip } = needs('chromium');
  if (skip) return console.error(`Skipped the explorer benchmark; ${skip}`);
  const ledgers = { vouchlog: await ledgerOfRuns(runs), [ON_FEW]: await ledgerOfRuns(FEW) };
  const row = async (what: string, time: (ledger: Fixture) => Promise<number>): Promise<Row> => {
    const figures = await interleaved(
      rounds,
      mapValues(ledgers, (ledger) => () => time(ledger)),
    );
    return {
      work: `\`ui\`, ${count(runs)} runs: ${what}`,
      unit: 'ms',
      figures,
      checks: [ratio(figures, ON_FEW, { max: 2 })],
    };
  };
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    for (const [what, view] of Object.entries(views))
      yield await row(`${what}, just after the start`, (ledger) =>
        served(ledger, ({ url }) => shownMs(page, url, view(ledger))),
      );

    yield* await served(ledgers.vouchlog, (large) =>
      served(ledgers[ON_FEW], async (small) => {
        for (const ui of [large, small]) await ui.reaches('verified');
        const urlOf = (ledger: Fixture) => (ledger === ledgers.vouchlog ? large : small).url;
        const rows: Row[] = [];
        for (const [what, view] of Object.entries(views))
          rows.push(await row(`${what}, once verified`, (ledger) => shownMs(page, urlOf(ledger), view(ledger))));
        return rows;
      }),
    );
  } finally {
    await browser.close();
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [runs = FULL.runs, rounds = FULL.rounds] = process.argv.slice(2).map(Number);
  console.log(HEAD);
  for await (const row of explorer({ ...FULL, runs, rounds })) console.log(linesOf(row));
}
