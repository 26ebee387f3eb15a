import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { CHOICE, expectAnswers, serveCommand } from '../../support/http.js';
import { hasTool } from '../../support/tools.js';
import { onPath, run } from './tools.js';

const KEY = 'sesame';
const executablePath = onPath('chromium');
const poll = (read) => expect.poll(read, { timeout: 30_000 });

if (hasTool(executablePath, 'Chromium, from .ci/install-http')) {
  let server: Awaited<ReturnType<typeof serveCommand>>;
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  beforeAll(async () => {
    [server, browser] = await Promise.all([
      serveCommand(['--max-tokens', '400'], { KEV_API_KEY: KEY }),
      chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] }),
    ]);
  });
  afterAll(() => Promise.all([browser.close(), server.stop()]));

  /** The test fails on a script error, a blocked asset or a request to anywhere else. */
  async function openPage({ key = KEY, ...options } = {}) {
    const page = await browser.newPage({ permissions: ['clipboard-read', 'clipboard-write'], ...options });
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => /Content Security|404/.test(message.text()) && faults.push(message.text()));
    page.on('request', (request) => request.url().startsWith(server.url) || faults.push(request.url()));
    onTestFinished(() => page.close().then(() => expect(faults).toEqual([])));
    await page.goto(server.url);
    await page.getByLabel('API key').fill(key);
    return page;
  }

  async function enter(page, state, questions) {
    await page.locator('#state').fill(state);
    await page.locator('#questions').fill(questions);
  }

  const { state, questions } = JSON.parse(CHOICE.request_text);

  test('shows warnings as text, until their cause is gone', async () => {
    const page = await openPage();
    const shown = () => page.locator('#warnings li').allTextContents();
    await enter(page, 'x', '{"q": {"type": "noul", "<b>": "Spam?"}}');
    await page.locator('#decide').click();
    await poll(shown).toEqual([expect.stringContaining('questions.q["<b>"] is not a known field')]);
    await enter(page, 'x', '{"q": {"type": "noul", "instructions": "Spam?"}}');
    await page.locator('#decide').click();
    await poll(shown).toEqual([]);
  });

  test("works by keyboard alone, and shows PyTorch's probabilities", async () => {
    const page = await openPage();
    const { keyboard } = page;
    const tabTo = async (label) => {
      const isThere = () => page.locator(label).evaluate((node) => node === document.activeElement);
      for (let presses = 0; !(await isThere()); presses++) {
        expect(presses).toBeLessThan(6);
        await keyboard.press('Tab');
      }
    };
    for (const [box, text] of Object.entries({ '#state': state, '#questions': JSON.stringify(questions) })) {
      await tabTo(box);
      await keyboard.press('ControlOrMeta+a');
      await keyboard.insertText(text);
    }
    await keyboard.press('Control+Enter');
    const percents = CHOICE.questions[0].whole.map((share) => `${(share * 100).toFixed(1)}%`);
    await poll(() => page.locator('.share').allTextContents()).toEqual(percents);
    const [bar, track] = await Promise.all(['.bar', '.track'].map((part) => page.locator(part).first().boundingBox()));
    expect(bar.width / track.width).toBeCloseTo(CHOICE.questions[0].whole[0], 2);
    expect(await page.textContent('#summary')).toMatch(/ms in the model/);
    await poll(() => page.textContent('#engine')).toContain('portable engine');
    await tabTo('article button');
    await keyboard.press('Enter');
    await poll(() => page.textContent('.order')).toMatch(/^(Stable|Order matters): .* of 6 /);
  });

  test('answers every example, and fits a phone', async () => {
    const page = await openPage({ viewport: { width: 360, height: 700 } });
    for (const [index, first] of [
      [1, 'spam'],
      [2, 'intent'],
      [3, 'rating'],
      [0, 'team'],
    ]) {
      await page.getByLabel('Example').selectOption({ index });
      await poll(async () => (await page.locator('h3 bdi').allTextContents())[0]).toBe(first);
    }
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  });

  test('says what is wrong: the key, the JSON, or the length', async () => {
    const page = await openPage({ key: 'wrong' });
    const expectError = async (words) => {
      await page.getByRole('button', { name: 'Decide' }).click();
      await poll(() => page.textContent('#error')).toContain(words);
    };
    await expectError('key is wrong');
    await page.getByLabel('API key').fill(KEY);
    await enter(page, state, '{');
    await expectError('questions box is not valid JSON');
    await enter(page, 'late parcel '.repeat(400), JSON.stringify(questions));
    await expectError('shorten the state');
    await poll(() => page.textContent('#tokens')).toMatch(/of 400 tokens.*too long/);
    expect(await page.locator('#meter').evaluate((meter) => meter.value)).toBe(1);
  });

  test('markup stays text, on the page and in copied code, which runs', async () => {
    const page = await openPage();
    const name = `<img src=x> it's $(exit 1) \`a\` \\`;
    const tricky = `{${JSON.stringify(name)}: {"type": "choice", "criteria": {"<b>": 1.0, "10": null, "2": null}}}`;
    const copiedAnswers = async (button, program, flags, tail = '') => {
      await page.getByRole('button', { name: button }).click();
      await poll(() => page.textContent('#copied')).toBe('Copied');
      const code = await page.evaluate(() => navigator.clipboard.readText());
      expect(code).not.toContain(KEY);
      const printed = await run(program, [...flags, code + tail], { env: { KEV_API_KEY: KEY } });
      await page.locator('#state').dispatchEvent('input');
      return JSON.parse(printed.trim().split('\n').at(-1)).answers;
    };
    const byCurl = () => copiedAnswers('Copy as curl', 'sh', ['-c']);
    const byNode = () =>
      copiedAnswers(
        'Copy as TypeScript',
        process.execPath,
        ['--input-type=module', '-e'],
        'console.log(JSON.stringify(result))',
      );

    await enter(page, state, JSON.stringify(questions));
    expectAnswers(await byNode(), CHOICE);
    await enter(page, name, tricky);
    await page.getByRole('button', { name: 'Decide' }).click();
    await poll(() => page.locator('h3 bdi').allTextContents()).toEqual([name]);
    expect(await page.locator('#answers img, #answers b').count()).toBe(0);
    const body = `{"state": ${JSON.stringify(name)}, "questions": ${tricky}}`;
    const { answers } = (await server.post('', body, { headers: { authorization: `Bearer ${KEY}` } })).json;
    expect([await byCurl(), await byNode()]).toEqual([answers, answers]);
  });

  test.each(['light', 'dark'])('follows the %s scheme', async (colorScheme) => {
    const page = await openPage({ colorScheme });
    const [text, background] = await page.evaluate(() => {
      const { color, backgroundColor } = getComputedStyle(document.body);
      return [color, backgroundColor].map((rgb) => Number(rgb.match(/\d+/)[0]));
    });
    expect(colorScheme === 'dark' ? text - background : background - text).toBeGreaterThan(180);
  });
}
