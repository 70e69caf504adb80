import assert from 'node:assert/strict';
import { once } from 'node:events';
import { after, before, describe, test } from 'node:test';
import { playTask } from '../../src/harness/play-task.ts';
import { policies } from '../../src/harness/policies.ts';
import { serveLoopback } from '../../src/loopback-server.ts';
import { taskNames } from '../../src/oracle/judge.ts';
import { singlePage } from '../../src/single-page.ts';
import { workload } from '../../src/workload/workload.ts';
import { launchChromium } from '../support/chromium.ts';
import { workspace } from '../support/cli.ts';
import { needs } from '../support/needs.ts';
import { LARGEST_SEED, on, taskAuthorization, taskLedger } from '../support/tasks.ts';

const authorization = taskAuthorization();

/** Serves an episode for as long as `visit` takes, and gives its result. */
async function visiting(ledger, task, seed, visit) {
  const left = new AbortController();
  let visited;
  const onListening = (url) => {
    visited = visit(url).finally(() => left.abort());
  };
  const result = await playTask(ledger, { authorization, task, seed, signal: left.signal, onListening });
  await visited;
  return result;
}

describe('in Chromium', needs('chromium'), () => {
  // One tab for all, since opening one takes longer than an episode.
  let browser;
  let page;
  const errors = [];
  before(async () => {
    browser = await launchChromium();
    page = await browser.newPage();
    page.on('console', (message) => errors.push(message.text())).on('pageerror', (error) => errors.push(error));
  });
  after(() => browser.close());

  const devices = {
    mouse: (target) => target.click(),
    async keyboard(target) {
      for (let presses = 0; !(await target.evaluate((it) => it === document.activeElement)); presses++) {
        assert.ok(presses < 20, 'Tab does not reach the control');
        await page.keyboard.press('Tab');
      }
      await page.keyboard.press('Enter');
    },
  };

  for (const task of taskNames) {
    for (const [device, press] of Object.entries(devices)) {
      test(`${task} is completed by ${device}, and the page shows all of each frame`, async (t) => {
        const { ledger } = await taskLedger(t);
        const { outcome } = await visiting(ledger, task, 7, async (url) => {
          await page.goto(url);
          for (let scene = workload(task, '7'); ; ) {
            const { id, instruction, controls } = scene.frame;
            const text = await page.locator(`[aria-busy=false] [data-frame="${id}"]`).innerText();
            for (const shown of [instruction, ...controls.flatMap(({ name, value }) => [name, value])]) {
              if (typeof shown === 'string') assert.ok(text.includes(shown), shown);
            }
            if (scene.terminal) break;
            const { control } = policies.reference(scene.frame);
            const { role, name } = controls.find((it) => it.id === control);
            await press(page.getByRole(role, { name, exact: role !== 'row' }));
            scene = scene.click(control);
          }
          await page.getByText('The episode has ended').waitFor();
        });
        assert.deepEqual([outcome, errors.splice(0)], ['passed', []]);
      });
    }
  }

  test('a double click answers one conflict, not two', async (t) => {
    const { ledger, load } = await taskLedger(t);
    await visiting(ledger, 'file-conflict', 7, async (url) => {
      await page.goto(url);
      await page.getByRole('button').first().hover();
      for (const clickCount of [1, 2]) {
        await page.mouse.down({ clickCount });
        await page.mouse.up({ clickCount });
        await page.locator('[aria-busy=false]').getByText('2 of 3').waitFor();
      }
      await page.reload();
    });
    assert.equal((await load()).state.episode.actions.length, 1);
  });

  test('text in a frame stays text', async () => {
    const instruction = '</script><img src=x><!--';
    await page.goto('about:blank');
    await page.setContent(
      await singlePage('task', { frame: { ...workload('threshold', '0').frame, instruction }, done: false }, 'none'),
    );
    assert.equal(await page.locator('.w11-instruction').innerText(), instruction);
  });
});

test('task play shows the same after a right and a wrong click, and then exits 0', async () => {
  const session = async (name) => {
    const { start, run } = workspace({ 'auth.json': JSON.stringify(authorization) });
    const { child, seen, done } = start([
      'task',
      'play',
      '--auth',
      'auth.json',
      '--task',
      'threshold',
      '--seed',
      LARGEST_SEED,
    ]);
    await once(child.stdout, 'data');
    const url = seen.stdout.trim();
    const body = JSON.stringify(on(workload('threshold', LARGEST_SEED).frame, name));
    const answers = [];
    for (const [path, init] of [['/'], ['/click', { method: 'POST', body }], ['/'], ['/observe'], ['/verdict']]) {
      const response = await fetch(url + path, init);
      const headers = [...response.headers].filter(([header]) => !['date', 'content-length'].includes(header));
      answers.push([response.status, headers, await response.text()]);
    }
    const { code, stdout, stderr } = await done;
    const all = JSON.stringify({ answers, stdout: stdout.replace(url, 'URL'), stderr });
    assert.ok(!all.includes(LARGEST_SEED));
    const masked = all.replace(/[\da-f]{64}/g, 'ID').replaceAll('was approved', 'is on hold');
    return { code, masked, outcome: (await run(['receipt', 'latest'])).json().outcome };
  };
  const [right, wrong] = await Promise.all([session('Hold'), session('Approve')]);
  assert.deepEqual([right.code, right.outcome], [0, 'passed']);
  assert.deepEqual(wrong, { ...right, outcome: 'failed' });
});

test('the page holds no rule of any task', async () => {
  const html = await singlePage(
    'task',
    { frame: { id: '', window: '', instruction: '', controls: [] }, done: false },
    'none',
  );
  assert.doesNotMatch(html, /vouchlog\/task|Approve|System process|largestAppMb|taskCompleted/);
});

test('a body that is no click is recorded as malformed', async (t) => {
  const { ledger, load } = await taskLedger(t);
  await visiting(ledger, 'settings', 7, async (url) => {
    for (const body of ['', '{"frame":"a","control":"c1","control":"c2"}', 'x'.repeat(70_000)]) {
      assert.equal((await (await fetch(`${url}/click`, { method: 'POST', body })).json()).accepted, false);
    }
  });
  const causes = (await load()).state.episode.actions.map(({ cause }) => cause);
  assert.deepEqual(causes, ['malformed', 'malformed', 'malformed']);
});

test('a port in use leaves no run behind', async (t) => {
  const { ledger } = await taskLedger(t);
  const other = await serveLoopback('127.0.0.1:0', () => {});
  t.after(other.close);
  const options = { authorization, task: 'settings', listen: other.url, onListening: assert.fail };
  await assert.rejects(playTask(ledger, options), { code: 'invalid-input' });
  assert.equal((await ledger.verify()).runs, 0);
});
