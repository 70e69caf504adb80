// How long Chromium takes to show the first list and one run, served by `vouchlog ui`, on a small and a large ledger.
import { fileURLToPath } from 'node:url';
import { launchChromium } from '../support/chromium.ts';
import { filledWorkspace, startUi } from '../support/explorer.ts';
import { recordReview } from '../support/runs.ts';

const SIZES = [100, 100_000];
const ROUNDS = 7;
const AT_ONCE = 500;

const median = (values) => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1]);

/** The oldest run is left open, which is the hardest to show whole. */
async function fill(ledger, size: number) {
  const open = await recordReview(ledger, { ending: 'crashed' });
  const closed = await recordReview(ledger);
  for (let done = 2; done < size; done += AT_ONCE)
    await Promise.all(Array.from({ length: Math.min(AT_ONCE, size - done) }, () => recordReview(ledger)));
  return { open, closed };
}

/** From the start of navigation until the element is in the page, by the page's own clock. */
async function shown(browser, address: string, selector: string): Promise<number> {
  const page = await browser.newPage();
  await page.addInitScript(`window.shown = new Promise((resolve) => new MutationObserver(() => {
    if (document.querySelector('${selector}')) resolve(performance.now());
  }).observe(document, { childList: true, subtree: true }))`);
  await page.goto(address);
  return page.evaluate('window.shown').finally(() => page.close());
}

export async function benchExplorer() {
  const spaces = [];
  for (const size of SIZES) spaces.push(await filledWorkspace((ledger) => fill(ledger, size)));
  const browser = await launchChromium();
  const samples = new Map<string, number[][]>();
  const sample = (work: string, side: number, ms: number) => {
    if (!samples.has(work)) samples.set(work, [[], []]);
    samples.get(work)[side].push(ms);
  };
  const visit = async (state: string, side: number, url: string) => {
    const { open, closed } = spaces[side].made;
    sample(`first list, ${state}`, side, await shown(browser, `${url}#/runs`, '.list'));
    sample(`oldest closed run, ${state}`, side, await shown(browser, `${url}#/runs/${closed}`, '.receipt'));
    sample(`oldest open run, ${state}`, side, await shown(browser, `${url}#/runs/${open}`, '.receipt'));
  };
  try {
    for (let round = 0; round < ROUNDS; round++) {
      for (const [side, space] of spaces.entries()) {
        const ui = await startUi(space);
        await visit('just started', side, ui.url).finally(ui.stop);
      }
    }
    const uis = [];
    for (const [side, space] of spaces.entries()) {
      const start = performance.now();
      uis.push(await startUi(space));
      await uis[side].reaches('verified');
      sample('start to verified', side, performance.now() - start);
    }
    for (let round = 0; round < ROUNDS; round++) {
      for (const [side, { url }] of uis.entries()) {
        await visit('verified', side, url);
        sample(
          'search with no match',
          side,
          await shown(browser, `${url}#/runs?search=absent`, '.empty:not(.waiting)'),
        );
      }
    }
    await Promise.all(uis.map(({ stop }) => stop()));
  } finally {
    await browser.close();
  }
  return [...samples].map(([work, sides]) => {
    const [small, large] = sides.map(median);
    return { work, ms100: small, ms100000: large, ratio: Number((large / small).toFixed(2)) };
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.table(await benchExplorer());
