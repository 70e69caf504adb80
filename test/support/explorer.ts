import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { openForRecording } from '../../src/ledger/ledger.ts';
import { workspace } from './cli.ts';

/** A workspace whose default ledger `fill` has written. `made` is what that returned. */
export async function filledWorkspace(fill: (ledger: any, space: any) => Promise<any>, files = {}) {
  const space = workspace(files);
  const record = async (write) => {
    const ledger = await openForRecording({ location: space.ledger, home: space.home });
    return write(ledger, space).finally(() => ledger.close());
  };
  return { ...space, record, made: await record(fill) };
}

export async function eventually(check: () => unknown, what: string) {
  for (const deadline = Date.now() + 300_000; !(await check()); await sleep(50))
    assert.ok(Date.now() < deadline, `Waited in vain for ${what}`);
}

/** `vouchlog ui` as a process. `ask` gives the answer to one of the page's questions. */
export async function startUi(space, ...args: string[]) {
  const { child, seen, done } = space.start(['ui', '--json', ...args]);
  await eventually(() => seen.stdout.includes('\n') || child.exitCode !== null, 'the address');
  assert.equal(child.exitCode, null, seen.stderr);
  const { url } = JSON.parse(seen.stdout);
  const ask = async (path: string): Promise<any> => (await fetch(url + path)).json();
  const verification = async () => (await ask('verification')).value;
  const reaches = async (state: string) => {
    await eventually(async () => {
      const now = await verification();
      return now.state === state && now.progress === null;
    }, `the state ${state}`);
    return verification();
  };
  const stop = () => {
    child.kill('SIGTERM');
    return done;
  };
  return { url, seen, ask, verification, reaches, stop };
}

/** A page that notes each console error, dialog and request to anywhere but `base`. */
export async function watchedPage(browser, base: string) {
  const page = await browser.newPage({ viewport: { width: 1320, height: 860 } });
  page.setDefaultTimeout(90_000);
  const faults: string[] = [];
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('dialog', (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  await page.route('**', (route) => {
    const address = route.request().url();
    if (address.startsWith(base)) return route.continue();
    faults.push(`request to ${address}`);
    return route.abort();
  });
  const card = (name: string) => page.getByRole('region', { name, exact: true });
  return { page, faults, card, go: (route: string) => page.goto(`${base}#/${route}`) };
}

/** How many elements are drawn in green, going by their computed colours and not by their classes. */
export function countGreen(page): Promise<number> {
  return page.evaluate(`[...document.querySelectorAll('body *:not(.w11 *)')].filter((element) =>
    ['color', 'backgroundColor', 'borderLeftColor'].some((property) => {
      const [red, green, blue] = getComputedStyle(element)[property].match(/[\\d.]+/g).map(Number);
      return green > 1.25 * red && green > 1.25 * blue;
    })).length`);
}
