import { chromium } from 'playwright-core';
import which from 'which';

/** The Chromium on PATH, headless. Guard the test with `needs('chromium')`, and close the browser after it. */
export function launchChromium() {
  return chromium.launch({ executablePath: which.sync('chromium'), args: ['--disable-gpu', '--disable-quic'] });
}
