import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { findProgram } from '../find-program.ts';
import { singlePage } from '../single-page.ts';
import type { View } from './handle.ts';

const PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome', 'chrome'];
const TIMEOUT_MS = 60_000;
const FLAGS = [
  '--headless',
  '--window-size=1024,768',
  '--force-device-scale-factor=1',
  '--hide-scrollbars',
  '--disable-gpu',
  // The page needs no network, and the browser must not call out on its own.
  '--host-resolver-rules=MAP * ~NOTFOUND',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

async function findChromium(): Promise<string> {
  for (const program of PROGRAMS) {
    const path = await findProgram(program);
    if (path) return path;
  }
  throw new Error(`PATH has none of ${PROGRAMS.join(', ')}.`);
}

/** A PNG of the task page as it shows this view. */
export async function screenshot(view: View, signal?: AbortSignal): Promise<Buffer> {
  const chromium = await findChromium();
  const folder = await mkdtemp(join(tmpdir(), 'vouchlog-screen-'));
  const page = join(folder, 'page.html');
  const image = join(folder, 'page.png');
  try {
    await writeFile(page, await singlePage('task', view, 'none'));
    // Chromium does not start as root with its sandbox on.
    const sandbox = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
    const files = [`--user-data-dir=${join(folder, 'profile')}`, `--screenshot=${image}`, pathToFileURL(page).href];
    await promisify(execFile)(chromium, [...FLAGS, ...sandbox, ...files], { timeout: TIMEOUT_MS, signal });
    return await readFile(image);
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
