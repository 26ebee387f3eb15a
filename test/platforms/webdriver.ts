import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { scratchDir } from '../support/fixtures.js';
import { freePort, send } from '../support/http.js';
import { TOOLS } from './emulators.js';

// Playwright drives only its own builds of these browsers, so this speaks W3C WebDriver to Debian's.

export const BROWSERS = {
  Firefox: [join(TOOLS, 'gecko/bin/geckodriver'), { 'moz:firefoxOptions': { binary: '/usr/bin/firefox-esr' } }],
  WebKit: ['WebKitWebDriver', {}],
};
export const KEYS = { Enter: '\uE007', Control: '\uE009' };
const WAIT = { timeout: 60_000 };

export async function openIn(browser, url) {
  const [[program, capabilities], port] = [BROWSERS[browser], await freePort()];
  const driver = spawn(program, [`--port=${port}`], { stdio: 'ignore', env: { ...process.env, HOME: scratchDir() } });
  let base = `http://127.0.0.1:${port}`;
  async function call(path, body = undefined, method = undefined) {
    const { status, text } = await send(base + path, { body, method });
    if (status !== 200) throw new Error(text);
    return JSON.parse(text).value;
  }
  onTestFinished(() => call('', undefined, 'DELETE').finally(() => driver.kill()));
  await vi.waitFor(() => call('/status'), WAIT);
  base += `/session/${(await call('/session', { capabilities: { alwaysMatch: capabilities } })).sessionId}`;
  await call('/window/rect', { width: 1280, height: 900 });
  await call('/url', { url });

  const run = (script, ...args) => call('/execute/sync', { script, args });
  const VISIBLE = 'return [...document.querySelectorAll(arguments[0])].filter((each) => each.getClientRects().length)';
  /** Waits for a visible element that matches the selector, and starts with these words. */
  async function find(selector, words = '') {
    const first = `${VISIBLE}.find((each) => each.textContent.trim().startsWith(arguments[1]))`;
    return `/element/${Object.values(await vi.waitUntil(() => run(first, selector, words), WAIT))[0]}`;
  }
  return {
    texts: (selector) => run(`${VISIBLE}.map((each) => each.textContent)`, selector),
    see: (words) => vi.waitUntil(async () => words.test(await run('return document.body.innerText')), WAIT),
    click: async (selector, words) => call(`${await find(selector, words)}/click`, {}),
    type: async (selector, text) => call(`${await find(selector)}/value`, { text }),
    value: async (selector) => call(`${await find(selector)}/property/value`),
    async chooseFile(path) {
      const input = await vi.waitUntil(() => run('return document.querySelector("input[type=file]")'), WAIT);
      await call(`/element/${Object.values(input)[0]}/value`, { text: path });
    },
    press(...keys) {
      const actions = ['keyDown', 'keyUp'].flatMap((type) => keys.map((value) => ({ type, value })));
      return call('/actions', { actions: [{ type: 'key', id: 'keyboard', actions }] });
    },
    reload: () => call('/refresh', {}),
  };
}
