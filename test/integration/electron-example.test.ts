import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { HostedKev, KevError, PRELOAD_PATH, serveRenderers } from '../../dist/electron/index.js';
import { BrowserWindow, ipcMain } from '../electron/double/index.mjs';
import { beMainProcess } from '../electron/support.js';
import { ROOT } from '../support/fixtures.js';
import { hasTool } from '../support/tools.js';
import { onPath } from './http/tools.js';

// The example's page runs in Chromium, and its bridge leads to the stand-in for Electron.

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css' };
const executablePath = onPath('chromium');
const NOT_STARTED = 'Kev Triage could not start. Open it again, and reinstall it if that does not help.';

if (hasTool(executablePath, 'Chromium, from .ci/install-http')) {
  beMainProcess();
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  let hosted: HostedKev;
  let url: string;
  const files = createServer(async (request, response) => {
    const [, installed] = request.url.split('/node_modules/kev-serve/');
    const body = await readFile(join(ROOT, installed ?? `examples/electron${request.url}`)).catch(() => undefined);
    response.writeHead(body ? 200 : 404, { 'content-type': TYPES[extname(request.url)] ?? 'text/plain' }).end(body);
  });
  beforeAll(async () => {
    await once(files.listen(0, '127.0.0.1'), 'listening');
    url = `http://127.0.0.1:${files.address().port}/index.html`;
    [browser, hosted] = await Promise.all([
      chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] }),
      HostedKev.load({ engine: 'portable', onNotice: () => undefined }),
    ]);
  });
  afterAll(() => Promise.all([browser.close(), hosted.close(), files.close()]));

  async function addBridge(page, model) {
    const server = serveRenderers(ipcMain, model, { pages: [url] });
    onTestFinished(() => server.close());
    const window = new BrowserWindow({ webPreferences: { preload: PRELOAD_PATH } });
    window.loadURL(url);
    const { kevBridge } = window.globals;
    kevBridge.onProgress((progress) => page.evaluate((each) => globalThis.hear?.(each), progress));
    await page.exposeFunction('callMain', kevBridge.call);
    await page.addInitScript(() => {
      const onProgress = (hear) => {
        globalThis.hear = hear;
        return () => delete globalThis.hear;
      };
      globalThis.kevBridge = { call: globalThis.callMain, onProgress };
    });
    return server;
  }

  /** With no model, the window has no preload. The test fails on an error that the page does not catch. */
  async function openApp(model = undefined) {
    const page = await browser.newPage({ viewport: { width: 640, height: 720 } });
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    onTestFinished(() => page.close().then(() => expect(faults).toEqual([])));
    const server = model && (await addBridge(page, model));
    await page.goto(url);
    const poll = (read) => expect.poll(read, { timeout: 60_000 });
    return {
      server,
      page,
      type: (text) => page.getByLabel('Support ticket').fill(text),
      status: () => poll(() => page.getByRole('status').textContent()),
      team: () => poll(async () => (await page.locator('h2').allTextContents())[0]),
    };
  }

  test('a ticket gets its team, and next to no text gets none', async () => {
    const { page, type, status, team } = await openApp(hosted);
    await team().toBe('Team: billing');
    expect(await page.locator('blockquote').count()).toBe(0);
    for (const text of ['', ' \n?', 'a']) {
      await type(text);
      await status().toBe('Type or paste a ticket.');
      await team().toBeUndefined();
    }
    await type('hello');
    await team().toBe('Team: not sure');
  });

  test('a long ticket is read whole, and the deciding part is shown as text', async () => {
    const { page, type, team } = await openApp(hosted);
    const filler = 'Thanks for the update last week. The team enjoyed the visit, and the weather was fine. ';
    await type(`${filler.repeat(80)}The app crashes with an <b>error</b> whenever I open it.`);
    await team().toBe('Team: technical');
    expect(await page.locator('blockquote').first().textContent()).toContain('crashes with an <b>error</b>');
  });

  test.each([
    ['state_too_long', 'This ticket is too long to read. Paste only the part that matters.'],
    ['host_crashed', 'Something went wrong with this ticket. Change the text to try again.'],
  ])('%s is put in plain words, and the next text is answered', async (code, words) => {
    const decide = (json, options) =>
      json.includes('billed') ? Promise.reject(new KevError(code, 'for developers')) : hosted.decide(json, options);
    const { type, status, team } = await openApp({ info: hosted.info, decide });
    await status().toBe(words);
    await type('I forgot my password and cannot log in.');
    await team().toBe('Team: account');
  });

  test('with no bridge, it says that it could not start', async () => {
    await (await openApp()).status().toBe(NOT_STARTED);
  });

  test.each([
    ['download_failed', 'Kev Triage could not download what it needs. Check your connection, then open it again.'],
    ['package_corrupt', NOT_STARTED],
  ])('a load shows its progress, and its %s outlasts typing', async (code, words) => {
    let fail: (error: Error) => void;
    const { server, type, status } = await openApp(new Promise((_, reject) => (fail = reject)));
    server.reportProgress({ phase: 'downloading', bytes: 1, totalBytes: 4 });
    await status().toBe('Downloading, only this once: 25%');
    fail(new KevError(code, 'for developers'));
    await status().toBe(words);
    await type('');
    await status().toBe(words);
  });
}
