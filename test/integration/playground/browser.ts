import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { serveCommand } from '../../support/http.js';
import { hasTool } from '../../support/tools.js';
import { onPath } from '../http/tools.js';

const executablePath = onPath('chromium');
export const hasChromium = () => hasTool(executablePath, 'Chromium, from .ci/install-http');
export const poll = (read) => expect.poll(read, { timeout: 30_000 });

/** A 404 is how the server says that it holds no sitting. */
const isFault = (message) =>
  /Content Security|404/.test(message.text()) && !message.location().url.includes('/sittings/');

/** A server and a browser for the tests of one file. */
export function playground(flags = [], key = undefined) {
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  const here = { server: undefined as Awaited<ReturnType<typeof serveCommand>>, open };
  beforeAll(async () => {
    [here.server, browser] = await Promise.all([
      serveCommand(flags, key ? { KEV_API_KEY: key } : {}),
      chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] }),
    ]);
  });
  afterAll(() => Promise.all([browser.close(), here.server.stop()]));

  /** The test fails on a script error, a blocked asset or a request to anywhere else. */
  async function open({
    typedKey = key,
    script = undefined,
    url = here.server.url,
    context = undefined,
    ...options
  } = {}) {
    const permissions = ['clipboard-read', 'clipboard-write'];
    const tabs =
      context ?? (await browser.newContext({ permissions, viewport: { width: 1366, height: 650 }, ...options }));
    const page = await tabs.newPage();
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => isFault(message) && faults.push(message.text()));
    page.on(
      'request',
      (request) =>
        request
          .url()
          .replace(/^blob:/, '')
          .startsWith(url) || faults.push(request.url()),
    );
    onTestFinished(() => tabs.close().then(() => expect(faults).toEqual([])));
    if (script) await page.addInitScript(script);
    await page.goto(url);
    if (typedKey) await page.getByLabel('API key').fill(typedKey);
    const button = (name) => page.getByRole('button', { name, exact: typeof name === 'string' });
    return {
      page,
      button,
      texts: (selector) => page.locator(`${selector} >> visible=true`).allTextContents(),
      /** Waits until these words are in sight. */
      see: (words) => page.getByText(words).locator('visible=true').first().waitFor(),
      go: (step) => page.getByRole('navigation').getByText(step).click(),
      async startFrom(name) {
        await page.getByText('Start from…').click();
        await button(name).click();
      },
      async paste(json) {
        await page.getByRole('radio', { name: 'JSON' }).check();
        await page.locator('#json').fill(typeof json === 'string' ? json : JSON.stringify(json));
      },
    };
  }
  return here;
}
