import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { runTask } from '../../src/harness/run-task.ts';
import { loadRun } from '../../src/ledger/load-run.ts';
import { SCRIPTED_DIGEST, startScriptedDaemon } from '../../src/ollama/scripted-daemon.ts';
import { sha256 } from '../../src/proof/sha256.ts';
import { review } from '../../src/review/review.ts';
import { changedControls, controlsOf } from '../../src/run/controls.ts';
import { launchChromium } from '../support/chromium.ts';
import { countGreen, eventually, filledWorkspace, startUi, watchedPage } from '../support/explorer.ts';
import { needs } from '../support/needs.ts';
import { authorizationFor, recordReview } from '../support/runs.ts';

const markup = (where: string) => `</script><img src=x onerror=alert('${where}')><!--`;
const FILLERS = 60;

async function fill(ledger, { dir }) {
  await Promise.all(Array.from({ length: FILLERS }, (_, n) => recordReview(ledger, { labels: { n: `${n}` } })));
  const runs: any = {};
  for (const ending of ['pass', 'fail', 'swapped', 'deadline']) runs[ending] = await recordReview(ledger, { ending });
  runs.marked = await recordReview(ledger, {
    labels: { note: markup('label') },
    authorization: authorizationFor({ approvedBy: markup('approver'), execution: { threads: 2 } }),
    files: { [`src/${markup('path')}`]: 'a', 'src/\u202est.exe': 'b' },
  });
  const daemon = await startScriptedDaemon();
  const findings = [{ claim: markup('claim'), evidence: 'src/a.ts', severity: 'warning' }];
  daemon.answer = JSON.stringify({ findings, summary: markup('summary'), verdict: 'pass' });
  const retaining = authorizationFor({ disclosure: { retain: 'content' } });
  runs.said = (await review(ledger, { authorization: retaining, root: dir, endpoint: daemon.url })).receipt.run;
  await daemon.close();
  const authorization = authorizationFor({ task: { names: ['end-task'], maxSteps: 8 } });
  const options = { authorization, task: 'end-task', seeds: 3, agent: 'reference', endpoint: daemon.url } as const;
  [runs.task] = (await runTask(ledger, options)).runs;
  const view = await ledger.view();
  const [first, second] = [await loadRun(view, runs.pass), await loadRun(view, runs.marked)];
  return { runs, changed: changedControls(controlsOf(first.state), controlsOf(second.state)) };
}

describe('the explorer in Chromium', needs('chromium'), () => {
  let browser;
  let space;
  let ui;
  let runs;
  const bases: any = {};
  before(async () => {
    [browser, space] = await Promise.all([launchChromium(), filledWorkspace(fill, { 'src/a.ts': 'export {};\n' })]);
    runs = space.made.runs;
    const written = await space.run(['report', '--content', '--out', 'report.html']);
    assert.equal(written.code, 0, written.stderr);
    ui = await startUi(space);
    await ui.reaches('verified');
    Object.assign(bases, { live: ui.url, file: pathToFileURL(join(space.dir, 'report.html')).href });
  });
  after(() => Promise.all([browser?.close(), ui?.stop()]));

  for (const form of ['live', 'file']) {
    describe(form, () => {
      let tab;
      before(async () => {
        tab = await watchedPage(browser, bases[form]);
      });
      after(() => tab.page.close());
      const drive = (name: string, steps) =>
        test(name, async () => {
          await steps(tab);
          assert.deepEqual(tab.faults.splice(0), []);
        });
      const listed = (): Promise<string[]> => tab.card('Runs').locator('.run-link').allTextContents();
      const lists = (expected: string[]) =>
        eventually(async () => `${await listed()}` === `${expected}`, `${expected}`);
      const download = async (button: string) => {
        const [file] = await Promise.all([tab.page.waitForEvent('download'), tab.page.getByText(button).click()]);
        return file.path();
      };

      drive('the overview gives the key, the size, outcomes, refusals and each digest seen', async ({ go, card }) => {
        await go('');
        const { size, key } = (await space.run(['verify', '--json'])).json();
        const verification = await card('Verification').innerText();
        assert.ok(verification.includes(key) && verification.includes(`${size} events`), verification);
        assert.match(
          await card('Outcomes over time').innerText(),
          /67\s+all runs\s+64\s+passed\s+1\s+failed\s+2\s+refused/,
        );
        assert.match(await card('Refusals by cause').innerText(), /deadline-exceeded\s+1\s+identity-changed\s+1/);
        const swap = `${sha256('another model').slice(0, 12)}\\s+seen in place of ${SCRIPTED_DIGEST.slice(0, 12)}`;
        assert.match(await card('Models and digests').innerText(), new RegExp(swap));
        await card('Refusals by cause').getByText('identity-changed').click();
        await lists([runs.swapped]);
      });

      drive('the list pages, filters and searches, and its address restores it', async ({ go, page }) => {
        await go('runs');
        await eventually(async () => (await listed()).length === 50, 'a full page');
        const first = await listed();
        await page.getByText('Older').click();
        await page.getByText('Runs 51 to 67').waitFor();
        assert.equal(new Set([...first, ...(await listed())]).size, 67);
        await page.getByText('Newer').click();
        await lists(first);

        await page.getByLabel('Outcome').selectOption('refused');
        await lists([runs.deadline, runs.swapped]);
        await page.getByLabel('Search').fill('IDENTITY release');
        await lists([runs.swapped]);
        assert.match(page.url(), /#\/runs\?outcome=refused&search=IDENTITY\+release$/);
        await page.reload();
        await lists([runs.swapped]);
        await page.getByLabel('Until (UTC)').fill('2001-01-01');
        await page.getByText('No run matches.').waitFor();
      });

      drive('dates in the address mean what they do on the command line', async ({ go, page }) => {
        const { startedAt } = (await space.run(['receipt', runs.task, '--json'])).json();
        const twoHoursEast = new Date(Date.parse(startedAt) + 7_200_000).toISOString().replace('Z', '%2B02:00');
        await go(`runs?since=${twoHoursEast}&until=${startedAt.slice(0, 10)}`);
        await lists([runs.task]);
        await go('runs?since=03/04/2026');
        await page.getByRole('alert').getByText('is ambiguous').waitFor();
      });

      drive('the CSV is that of the command line, beyond the page shown', async ({ go }) => {
        await go('runs?outcome=passed');
        await tab.page.getByText('Older').waitFor();
        const { stdout } = await space.run(['runs', '--outcome', 'passed', '--format', 'csv']);
        assert.equal(readFileSync(await download('Download CSV'), 'utf8'), stdout);
      });

      drive('a run shows its receipt, limits, identities, attempts and raw events', async ({ go, card }) => {
        await go(`runs/${runs.swapped}`);
        assert.match(
          await card('Receipt').innerText(),
          /Refused as identity-changed, after 1 attempt.*not prove.*not enforced/s,
        );
        const identity = `before.*${SCRIPTED_DIGEST}\\s+same.*after.*${sha256('another model')}\\s+differs`;
        assert.match(await card('Model identity').innerText(), new RegExp(identity, 's'));
        assert.match(await card('Execution').innerText(), /Threads\s+1\s+num_thread 1\s+not observed/);
        assert.match(await card('Attempts').innerText(), /Deadline 1 min.*not accepted/s);
        assert.match(await card('Timeline').innerText(), /Authorization.*Preflight.*Postflight.*Refused.*Closed/s);
        await card('Raw events').getByText('run.refused@1').click();
        assert.equal(JSON.parse(await card('Raw events').locator('pre').innerText()).data.code, 'identity-changed');

        await go(`runs/${runs.deadline.toLowerCase()}`);
        await card('Checkpoint').getByText('Yes, with the same controls.').waitFor();
        assert.match(await card('Receipt').innerText(), /the run is open/);
        await go('runs/ZZZ');
        assert.match(await tab.page.getByRole('alert').innerText(), /no run ZZZ/i);
      });

      drive('the downloads are the receipt, and a bundle that verifies', async ({ go, page }) => {
        await go(`runs/${runs.pass}`);
        await page.getByText('The approved model passed 1 file').waitFor();
        assert.ok((await countGreen(page)) > 5);
        const [saved, bundle] = [await download('Download receipt'), await download('Download bundle')];
        const derived = await space.run(['receipt', runs.pass, '--json', '--ledger', bundle]);
        assert.deepEqual(JSON.parse(readFileSync(saved, 'utf8')), derived.json());
      });

      drive('markup and direction overrides show as text', async ({ go, page, card }) => {
        const shows = async (name: string, ...places: string[]) => {
          await card(name).getByText(markup(places[0])).first().waitFor();
          for (const place of places) assert.ok((await card(name).innerText()).includes(markup(place)), place);
          assert.equal(await page.locator('img').count(), 0);
        };
        await go('runs');
        await shows('Runs', 'label', 'approver');
        await go(`runs/${runs.marked}`);
        await shows('Receipt', 'label', 'approver');
        await shows('Timeline', 'approver');
        await shows('Evidence', 'path');
        assert.match(await card('Evidence').innerText(), /src\/\\u202est\.exe/);
        await go(`runs/${runs.said}`);
        await shows('What the model said', 'summary', 'claim');
      });

      drive('the keyboard alone finds a task and steps through its frames', async ({ go, page, card }) => {
        const tabTo = async (target) => {
          await target.waitFor();
          for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
            assert.ok(presses < 60, 'Tab never reaches it');
            await page.keyboard.press('Tab');
          }
        };
        await go('runs');
        await card('Runs').waitFor();
        await page.keyboard.press('/');
        await page.keyboard.type('task');
        await lists([runs.task]);
        await tabTo(page.getByRole('link', { name: runs.task }));
        await page.keyboard.press('Enter');
        await tabTo(page.getByRole('tab', { name: 'Step 1' }));
        const frame = page.getByRole('tabpanel');
        assert.match(await frame.innerText(), /Frame 1 of 4.*nearer the goal.*largestAppMb: \d+.*true of this frame/s);
        await page.keyboard.press('ArrowRight');
        await frame.getByText('Frame 2 of 4').waitFor();
        assert.equal(await frame.locator('[data-marked]').innerText(), 'End task');
      });

      drive('print shows every frame on white and no control, in the dark scheme too', async ({ go, page }) => {
        await go(`runs/${runs.task}`);
        await page.getByRole('tabpanel').waitFor();
        const ground = () => page.evaluate('getComputedStyle(document.documentElement).backgroundColor');
        await page.emulateMedia({ colorScheme: 'dark' });
        assert.equal(await ground(), 'rgb(20, 23, 27)');
        await page.emulateMedia({ media: 'print' });
        assert.equal(await ground(), 'rgb(255, 255, 255)');
        assert.equal(await page.getByRole('tabpanel').count(), 4);
        assert.equal(await page.getByText('Download bundle').isVisible(), false);
        await page.emulateMedia({ media: 'screen', colorScheme: 'light' });
      });

      drive('two runs side by side mark the controls that the rulebook says changed', async ({ go, page, card }) => {
        await go('runs');
        for (const run of [runs.marked, runs.pass]) await page.getByLabel(`Compare ${run}`).check();
        await page.getByText('Compare these two').click();
        assert.match(await card('Changed controls').innerText(), /authorization\.execution\.threads\s+1\s+2/);
        const expected = space.made.changed.map(({ field }) => field.replace('\u202e', '\\u202e'));
        assert.deepEqual((await card('Changed controls').locator('th').allTextContents()).sort(), expected.sort());
      });

      test('the policy stops a script or a style that gets into the page', async () => {
        await tab.page.evaluate(`for (const [name, text] of [['script', 'window.ran = true'], ['style', 'body { display: none }']])
          document.head.append(Object.assign(document.createElement(name), { textContent: text }))`);
        assert.deepEqual(await tab.page.evaluate('[window.ran, getComputedStyle(document.body).display]'), [
          undefined,
          'block',
        ]);
        await eventually(() => tab.faults.length === 2, 'two refusals');
        for (const fault of tab.faults.splice(0)) assert.match(fault, /Content Security Policy/);
      });

      drive('only the file says that it is a rendering', async ({ go, page, card }) => {
        await go('');
        await card('Verification').waitFor();
        const says = /is a rendering, not a proof.*vouchlog verify --bundle/s.test(await page.innerText('main'));
        assert.equal(says, form === 'file');
      });
    });
  }
});
