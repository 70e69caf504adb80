import assert from 'node:assert/strict';
import { copyFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { Journal } from '../../src/inference/journal.ts';
import { evidenceListed } from '../../src/inference/plan-facts.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { parseAuthorization } from '../../src/run/parse-authorization.ts';
import { launchChromium } from '../support/chromium.ts';
import { countGreen, eventually, filledWorkspace, startUi, watchedPage } from '../support/explorer.ts';
import { needs } from '../support/needs.ts';
import { authorizationFor, recordReview, reviewFacts } from '../support/runs.ts';
import { tamper } from '../support/tamper.ts';

const ALARM = 'This ledger failed verification';

/** The runs lie far enough apart that damage to one leaves the other provable. */
async function twoRuns(ledger) {
  const pad = () => ledger.append('padding', Array(40).fill({ type: 'padded', data: {} }));
  await pad();
  const failed = await recordReview(ledger, { ending: 'fail' });
  await pad();
  return { failed, passed: await recordReview(ledger) };
}

const forgeVerdict = `update events set body = replace(body, '"verdict":"fail"', '"verdict":"pass"')`;

describe('what the explorer shows as proven', needs('chromium'), () => {
  let browser;
  before(async () => {
    browser = await launchChromium();
  });
  after(() => browser?.close());

  async function open(context, space, ...args: string[]) {
    const ui = await startUi(space, ...args);
    const tab = await watchedPage(browser, ui.url);
    context.after(() => tab.page.close().then(ui.stop));
    return { ui, ...tab };
  }

  test('a tampered ledger alarms on every page, and not even an intact run is green', async (context) => {
    const space = await filledWorkspace(twoRuns);
    const { failed, passed } = space.made;
    tamper(space.ledger, forgeVerdict);
    const { page, go, faults } = await open(context, space);
    for (const [route, words] of [
      ['', 'Not proven: counted from the index'],
      ['runs', "These rows come from the ledger's index"],
      [`runs/${passed}`, 'Not proven: the ledger failed verification'],
      [`runs/${failed}`, 'to locate the damage'],
      [`compare?a=${passed}&b=${passed}`, 'Unchanged controls'],
    ]) {
      await go(route);
      await page.getByRole('alert').getByText(ALARM).waitFor();
      await page.getByRole('main').getByText(words).waitFor();
      assert.equal(await countGreen(page), 0, route);
    }
    assert.match(await page.title(), /^FAILED VERIFICATION/);
    await go('runs');
    await page.getByText('Download CSV').click();
    await page.getByText('Nothing was downloaded.').waitFor();
    assert.deepEqual(faults, []);

    const written = await space.run(['report', '--out', 'report.html', '--json']);
    assert.deepEqual([written.code, written.json().ok, written.json().runs], [4, false, 0]);
    const file = await watchedPage(browser, pathToFileURL(join(space.dir, 'report.html')).href);
    await file.go('');
    await file.page.getByText(ALARM).waitFor();
    assert.deepEqual([await countGreen(file.page), file.faults], [0, []]);
    await file.page.close();
  });

  test('an open page follows growth, a forged row, its repair and the loss of its server', async (context) => {
    const space = await filledWorkspace(twoRuns);
    const { ui, page, go, faults } = await open(context, space);
    await go('runs');
    await page.locator('tr.proven').nth(1).waitFor();
    const { size } = (await ui.verification()).seal;

    const added = await space.record(recordReview);
    await page.locator('tr.proven').getByText(added).waitFor();
    await page.getByText(`Verified at ${size + 12} events`).waitFor();

    tamper(space.ledger, `update run_rows set outcome = 'passed' where outcome = 'failed'`);
    const { value } = await ui.ask('runs');
    assert.ok(!value?.rows.some(({ run, proven }) => run === space.made.failed && proven));
    await page.getByText(ALARM).waitFor();
    assert.equal(await countGreen(page), 0);

    assert.equal((await space.run(['rebuild'])).code, 0);
    await page.locator('tr.proven').nth(2).waitFor();
    assert.deepEqual(faults, []);

    await ui.stop();
    await page.getByText('The server does not answer').waitFor();
    assert.equal(await countGreen(page), 0);
  });

  test('nothing is green while the first check is under way', async (context) => {
    const space = await filledWorkspace(twoRuns);
    const { ui, page, go } = await open(context, space);
    // A small ledger verifies at once, so the page is held in the state that a large one starts in.
    const real = await ui.reaches('verified');
    const pending = { ...real, state: 'pending', seal: null, checkedAt: null, progress: 0.4 };
    await page.route('**/verification*', (route) => route.fulfill({ json: { value: pending } }));
    for (const [route, words] of [
      ['', 'Verifying every event against the seal: 40%'],
      ['runs', 'which is still being verified'],
      [`runs/${space.made.passed}`, 'the ledger as a whole is not verified'],
    ]) {
      await go(route);
      await page.getByText(words).waitFor();
      assert.equal(await countGreen(page), 0, route);
    }
    assert.equal(await page.getByRole('progressbar').getAttribute('value'), '0.4');
  });

  test('a selection made without the private key says that it is unsigned', async (context) => {
    const space = await filledWorkspace(twoRuns);
    const key = (await space.run(['key'])).stdout.trim();
    rmSync(space.home, { recursive: true });
    await space.run(['report', '--key', key, '--outcome', 'passed', '--out', 'report.html']);
    const file = await watchedPage(browser, pathToFileURL(join(space.dir, 'report.html')).href);
    context.after(() => file.page.close());
    await file.go('');
    await file.page.getByText('--allow-unsigned').waitFor();
    const [saved] = await Promise.all([
      file.page.waitForEvent('download'),
      file.page.getByText('Save the bundle').click(),
    ]);

    const { page, go } = await open(context, space, '--ledger', await saved.path(), '--key', key);
    await go('runs');
    await page.getByRole('banner').getByText('Unsigned selection').waitFor();
  });

  test('a run of 10,000 files draws few rows, and finds any file', async (context) => {
    const files = Array.from({ length: 10_000 }, (_, n) => ({ path: `src/${n}.ts`, sha256: sha256(`${n}`), bytes: 1 }));
    const space = await filledWorkspace(async (ledger) => {
      const entries = [...evidenceListed(files, {}), ...reviewFacts().plan.slice(1)];
      return (
        await Journal.open(ledger, { kind: 'review', authorization: parseAuthorization(authorizationFor()), entries })
      ).run;
    });
    const { page, go, card, faults } = await open(context, space);
    await go('runs/latest');
    await card('Evidence').getByText('9,975 more not shown').waitFor();
    assert.ok((await page.locator('*').count()) < 2000);
    await page.getByLabel('Find a file').fill(sha256('9876').slice(0, 10));
    await card('Evidence').getByText('src/9876.ts').waitFor();
    assert.deepEqual(faults, []);
  });
});

describe('the background check', () => {
  test('raises no false alarm while writers come and go', async (context) => {
    const space = await filledWorkspace(twoRuns);
    const ui = await startUi(space);
    context.after(ui.stop);
    const checks = new Set();
    let runs = 2;
    await eventually(async () => {
      const [, list] = await Promise.all([space.record(recordReview), ui.ask('runs')]);
      const { problems, checkedAt } = await ui.verification();
      assert.deepEqual([problems, list.error], [[], undefined]);
      runs++;
      return checks.add(checkedAt).size > 3;
    }, 'three checks');
    await eventually(
      async () => (await ui.reaches('verified')) && (await ui.ask('overview')).value.runs === runs,
      'the last run',
    );
  });

  test('waits while no page is looking, and then starts from no verdict', async (context) => {
    const space = await filledWorkspace(twoRuns);
    const ui = await startUi(space);
    context.after(ui.stop);
    const { seal } = await ui.reaches('verified');
    await sleep(3500);
    await space.record(recordReview);
    await sleep(4000);
    assert.equal((await ui.ask('overview')).value.runs, 2);
    assert.equal((await ui.verification()).state, 'pending');
    assert.equal((await ui.reaches('verified')).seal.size, seal.size + 12);
  });

  test('rows of very large runs are proven over several answers', async (context) => {
    const files = Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`src/${n}`.padEnd(1000, 'x'), `${n}`]));
    const space = await filledWorkspace((ledger) =>
      Promise.all(Array.from({ length: 20 }, () => recordReview(ledger, { files }))),
    );
    const ui = await startUi(space);
    context.after(ui.stop);
    const { revision } = await ui.reaches('verified');
    const allProven = async () => (await ui.ask('runs')).value.rows.every(({ proven }) => proven);
    assert.equal(await allProven(), false);
    assert.ok((await ui.verification()).revision > revision);
    assert.equal(await allProven(), true);
  });

  test('notices an event altered, and a ledger removed, while it serves', async (context) => {
    const space = await filledWorkspace(twoRuns);
    const ui = await startUi(space);
    context.after(ui.stop);
    await ui.reaches('verified');
    tamper(space.ledger, forgeVerdict);
    assert.match((await ui.reaches('failed')).problems.join('\n'), /events? \d+.* not what was sealed/i);
    assert.ok((await ui.ask('runs')).value.rows.every(({ proven }) => !proven));
    rmSync(space.ledger);
    assert.match((await ui.ask('runs')).error, /There is no ledger/);
  });

  test('notices an older copy put in place, on a machine that remembers no seal', async (context) => {
    const space = await filledWorkspace(twoRuns);
    const older = join(space.dir, 'older.db');
    copyFileSync(space.ledger, older);
    await space.record(recordReview);
    const key = (await space.run(['key'])).stdout.trim();
    rmSync(space.home, { recursive: true });
    const ui = await startUi(space, '--key', key);
    context.after(ui.stop);
    await ui.reaches('verified');
    renameSync(older, space.ledger);
    assert.match((await ui.reaches('failed')).problems[0], /the seal verified earlier.*replaced by an older copy/);
  });
});
