import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT, scratchDir } from '../../support/fixtures.js';
import { CHOICE, expectAnswers, serveCommand } from '../../support/http.js';
import { run } from '../http/tools.js';
import { hasChromium, playground, poll } from './browser.js';

const KEY = 'sesame';
const percent = (share) => `${(share * 100).toFixed(1)}%`;

if (hasChromium()) {
  const here = playground(['--max-tokens', '400'], KEY);
  const direct = async (body, suffix = '') =>
    (await here.server.post(suffix, body, { headers: { authorization: `Bearer ${KEY}` } })).json;

  test("a pasted request fills the form, and shows its question and PyTorch's probabilities", async () => {
    const { page, paste, texts, button } = await here.open();
    const { state, questions } = JSON.parse(CHOICE.request_text);
    const [{ instructions, criteria }] = Object.values(questions);
    const [{ whole }] = CHOICE.questions;
    await paste(CHOICE.request_text);
    await page.getByRole('radio', { name: 'Form' }).check();
    expect(await page.getByLabel('Your text').inputValue()).toBe(state);
    await page.keyboard.press('Control+Enter');
    await poll(() => texts('.share')).toEqual(whole.map(percent));
    expect(await texts('.answer h3')).toEqual([instructions]);
    expect(await texts('.winner')).toEqual([Object.keys(criteria)[whole.indexOf(Math.max(...whole))]]);
    const [bar, track] = await Promise.all(['.bar', '.track'].map((part) => page.locator(part).first().boundingBox()));
    expect(bar.width / track.width).toBeCloseTo(whole[0], 2);
    const { y, height } = await button('Decide').boundingBox();
    expect(y + height).toBeLessThan(650);
  });

  test('a question is built by keyboard, keeps its order, and outlasts an example and a reload', async () => {
    const { page, texts, button, see, startFrom: choose } = await here.open();
    const { keyboard } = page;
    await choose('A blank form');
    await page.getByLabel('Your text').focus();
    for (const [text, ...keys] of [
      ['Café closed', 'Tab'],
      ['How many seats?', 'Tab', 'Tab', 'ArrowRight', 'Tab', 'Tab'],
      ['10', 'Enter'],
      ['2', 'Enter'],
    ]) {
      await keyboard.type(text);
      for (const key of keys) await keyboard.press(key);
    }
    await keyboard.press('Control+Enter');
    await poll(() => texts('.shares bdi')).toEqual(['10', '2']);

    await choose('A blank form');
    await choose('Spam check');
    await see('Out of date');
    expect(await button(/order of the options/).count()).toBe(0);
    await page.reload();
    await button('Undo').click();
    await page.getByRole('radio', { name: 'JSON' }).check();
    expect((await page.locator('#json').inputValue()).replace(/\n */g, '')).toBe(
      '{"state": "Café closed","questions": {"many_seats": {"type": "choice","instructions": "How many seats?","criteria": {"10": null,"2": null}}}}',
    );
    await poll(() => texts('.stack:not(.stale) > .answer bdi:not(.winner)')).toEqual(['10', '2']);
  });

  test('names a scale’s winner, notes an empty text, shows warnings as text, and keeps 100.0% on a line', async () => {
    const { page, paste, texts, button, see } = await here.open({ viewport: { width: 360, height: 700 } });
    await page.route('**/v1/systemone?*', async (route) => {
      const json = await (await route.fetch()).json();
      json.answers.stars.probabilities = { 0: 0, 1: 0, 2: 0, 3: 1, 4: 0 };
      await route.fulfill({ json });
    });
    await paste({ state: '', questions: { stars: { type: 'score', '<b>': 'x', criteria: [1, 2, 3, 4, 5] } } });
    await button('Decide').click();
    await see('The text is empty');
    await see('questions.stars["<b>"] is not a known field');
    expect([await texts('.winner'), await texts('.shares bdi')]).toEqual([['4'], ['1', '2', '3', '4', '5']]);
    const heightOf = async (text) => (await page.getByText(text, { exact: true }).first().boundingBox()).height;
    expect(await heightOf('100.0%')).toBe(await heightOf('0.0%'));
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  });

  test('the order test lists every order of three options, with what the server answers to each', async () => {
    const { paste, texts, button } = await here.open();
    const request = (names) => ({
      state: 'I have a question',
      questions: { q: { type: 'choice', criteria: Object.fromEntries(names.map((name) => [name, null])) } },
    });
    await paste(request(['alpha', 'beta', 'gamma']));
    await button('Decide').click();
    await button(/order of the options/).click();
    await poll(async () => new Set(await texts('td:first-child')).size).toBe(6);
    const expected = [];
    for (const order of await texts('td:first-child')) {
      const { choice, probabilities } = (await direct(request(order.split(', ')))).answers.q;
      expected.push(order, choice, percent(probabilities[choice]));
    }
    expect(await texts('td')).toEqual(expected);
    const isStable = new Set(await texts('td:nth-child(2)')).size === 1;
    expect(await texts('.order-test .notice')).toEqual([expect.stringMatching(isStable ? /^No: / : /^Yes: /)]);
  });

  test('a long text says how much is over, and is answered from all of it', async () => {
    const { paste, texts, button, see } = await here.open();
    const state = Array.from({ length: 60 }, (_, at) => `Parcel number ${at} is late.`).join(' ');
    const request = { state, questions: { q: { type: 'noul', instructions: 'Is it late?' } } };
    await paste(request);
    await see(`(${((await direct(request, '/tokens')).longest_row - 400).toLocaleString('en')} tokens over)`);
    await button('Decide').click();
    const { noul } = (await direct(request, '?overflow=scan')).answers.q;
    await poll(() => texts('.share')).toEqual([noul, 1 - noul].map(percent));
  });

  test('work can be cancelled, a double click asks once, and errors go with their causes', async () => {
    const { page, paste, texts, button, see } = await here.open({ typedKey: 'wrong' });
    const errors = () => texts('[role=alert]');
    await button('Decide').click();
    await see('That key is wrong');
    await poll(errors).toEqual([expect.stringContaining('API key')]);
    await page.getByLabel('API key').fill(KEY);
    await poll(errors).toEqual([]);
    await page.locator('h1').click();
    await page.getByLabel('API key').waitFor({ state: 'detached' });

    const unanswered = [];
    await page.route('**/v1/systemone?*', (route) => void unanswered.push(route));
    await button('Decide').dblclick();
    await see('Deciding…');
    await button('Cancel').click();
    await poll(() => texts('.busy')).toEqual([]);
    expect([unanswered.length, await errors()]).toEqual([1, []]);

    await page.route('**/v1/**', (route) => route.abort());
    await button('Decide').click();
    await see('Is kev-serve still running?');
    await page.unrouteAll({ behavior: 'ignoreErrors' });
    await poll(errors).toEqual([]);

    await paste('{"state": "x", "questions": {"q": {"type": "noul"},}}');
    await button('Decide').click();
    await poll(errors).toEqual([expect.stringContaining('remove the trailing comma'), 'Mend the JSON first.']);
    await paste('{"q": {"type": "noul"}}');
    await poll(errors).toEqual([]);
  });

  test('markup stays text, on the page and in copied code, which runs in a fresh project', async () => {
    const { page, paste, texts, button, see } = await here.open();
    const copied = async (name) => {
      await page.evaluate(() => navigator.clipboard.writeText(''));
      await button(name).click();
      await poll(() => page.evaluate(() => navigator.clipboard.readText())).toContain('KEV_API_KEY');
      return page.evaluate(() => navigator.clipboard.readText());
    };
    const name = JSON.stringify(`<img src=x> it's $(exit 1) \`a\` \\`);
    const tricky = `{"state": ${name}, "questions": {${name}: {"type": "choice", "criteria": {"<b>": 1.0, "10": null, "2": null}}}}`;
    const options = { cwd: scratchDir(), env: { KEV_API_KEY: KEY } };
    await paste(CHOICE.request_text);
    writeFileSync(join(options.cwd, 'plain.ts'), await copied('Copy as TypeScript'));
    await paste(tricky);
    await button('Decide').click();
    await see('ms in the model');
    expect([await texts('.answer h3'), await page.locator('main img, .answer b').count()]).toEqual([
      [JSON.parse(name)],
      0,
    ]);
    // Each is a script of its own, so one of the two is made a module.
    writeFileSync(join(options.cwd, 'tricky.ts'), `${await copied('Copy as TypeScript')}export {};`);
    writeFileSync(join(options.cwd, 'package.json'), '{"type": "commonjs"}');
    const node = (...args) => run(process.execPath, args, options);
    await node(join(ROOT, 'node_modules/typescript/bin/tsc'), '--strict', '--skipLibCheck', 'plain.ts', 'tricky.ts');

    const { answers } = await direct(tricky);
    expectAnswers(JSON.parse(await node('plain.js')), CHOICE);
    expect(JSON.parse(await node('tricky.js'))).toEqual(answers);
    expect(JSON.parse(await run('sh', ['-c', await copied('Copy as curl')], options)).answers).toEqual(answers);
  });

  test('on a phone, removals, a pasted list and examples are undone step by step, and only a choice replaces work', async () => {
    const { page, button, startFrom } = await here.open({ viewport: { width: 360, height: 700 } });
    const options = () => page.locator('.option-name').evaluateAll((all) => all.map(({ value }) => value).join());
    await button('Remove option 2').dblclick();
    await button('Remove option 3').click();
    await button('+ Add an option').click();
    await page.evaluate(() => navigator.clipboard.writeText('- sales: New orders\r\n\r\n- legal'));
    await page.keyboard.press('Control+V');
    await poll(options).toBe('billing,account,sales,legal');
    expect(await page.getByLabel('Meaning of option 3').inputValue()).toBe('New orders');

    await page.getByText('Start from…').focus();
    for (const key of ['ArrowDown', 'Enter', 'ArrowDown', 'Tab', 'Shift+Tab', 'Enter']) await page.keyboard.press(key);
    expect(await options()).toBe('billing,account,sales,legal');
    await startFrom('Spam check');
    await startFrom('Voice command');
    for (const names of ['account,sales,legal', 'account,', 'account,technical', 'delivery,account,technical']) {
      const { y, height } = await button('Undo').boundingBox();
      expect(y > 0 && y + height <= 700).toBe(true);
      await button('Undo').click();
      await poll(options).toBe(`billing,${names}`);
    }
    await button('Redo').click();
    await poll(options).toBe('billing,account,technical');
  });

  test('JSON that cannot be read yet outlasts the form and an example', async () => {
    const { page, paste, button, startFrom } = await here.open();
    const unfinished = '{"state": "An hour of work", "questions": {';
    await paste(unfinished);
    await startFrom('Spam check');
    await button('Undo').click();
    await page.getByRole('radio', { name: 'Form' }).check();
    await page.getByLabel('Your text').fill('Another text');
    await button('Undo').click();
    await button('Mend the JSON').click();
    expect(await page.locator('#json').inputValue()).toBe(unfinished);
  });

  test('the order test finds the one order of four options that changes the winner', async () => {
    const { page, paste, button, texts } = await here.open();
    await page.route('**/v1/systemone?*', (route) => {
      const choice = Object.keys(route.request().postDataJSON().questions.q.criteria).join('') === 'bdac' ? 'b' : 'a';
      const probabilities = { a: 0.25, b: 0.25, c: 0.24, d: 0.24, [choice]: 0.27 };
      return route.fulfill({ json: { answers: { q: { choice, probabilities } }, latency_ms: 1 } });
    });
    await paste({ q: { type: 'choice', criteria: { a: null, b: null, c: null, d: null } } });
    await button('Decide').click();
    await button(/order of the options/).click();
    await poll(() => texts('.order-test .notice')).toEqual([
      expect.stringMatching(/^Yes: of 24 orders, “a” wins 23, “b” wins 1/),
    ]);
  });

  test('a passage is shown only under the answer that it decided', async () => {
    const { page, paste, texts, button } = await here.open();
    const probabilities = [0.1, 0.9];
    const answers = { tone: { probabilities }, urgency: { probabilities, evidence: { text: 'It is on fire.' } } };
    await page.route('**/v1/systemone?*', (route) => route.fulfill({ json: { answers, latency_ms: 1 } }));
    const scale = { type: 'score', criteria: ['low', 'high'] };
    await paste({ tone: scale, urgency: scale });
    await button('Decide').click();
    await poll(() => texts('.answer:has(.passage) :is(h3, blockquote)')).toEqual(['urgency', 'It is on fire.']);
  });

  test('curl runs as copied, with a text too long for an argument and a key that was never typed', async () => {
    const { page, paste, button } = await here.open({ typedKey: '' });
    await paste({
      state: `The parcel is late.${'\n'.repeat(70_000).replace(/\n{100}/g, '$&.')}`,
      questions: { q: { type: 'noul' } },
    });
    await button('Copy as curl').click();
    await poll(() => page.evaluate(async () => (await navigator.clipboard.readText()).length)).toBeGreaterThan(140_000);
    const script = join(scratchDir(), 'copied.sh');
    writeFileSync(script, await page.evaluate(() => navigator.clipboard.readText()));
    expect(JSON.parse(await run('sh', [script], { env: { KEV_API_KEY: KEY } }))).toHaveProperty('answers.q.noul');
  });

  test('follows a server that is started again with another model and no key', async () => {
    const locked = await serveCommand([], { KEV_API_KEY: KEY });
    const { page, texts, see } = await here.open({ url: locked.url, typedKey: '' });
    await see('This server needs the key');
    await locked.stop();
    const next = await serveCommand(['--port', new URL(locked.url).port, '--model-dir', join(ROOT, 'models/starter')]);
    onTestFinished(() => next.stop());
    await poll(() => texts('#engine')).toEqual([expect.stringContaining('starter')]);
    expect(await page.getByLabel('API key').count()).toBe(0);
  });

  test('answers every example, in the dark', async () => {
    const { page, texts, button, startFrom } = await here.open({ colorScheme: 'dark' });
    for (const [example, first] of [
      ['Spam check', /spam/],
      ['Voice command', /user want/],
      ['Review, as JSON', /visit/],
      ['Support ticket', /team/],
    ]) {
      await startFrom(example);
      await button('Decide').click();
      await poll(async () => (await texts('.answer h3'))[0]).toMatch(first);
    }
    const [text, background] = await page.evaluate(() => {
      const { color, backgroundColor } = getComputedStyle(document.body);
      return [color, backgroundColor].map((rgb) => Number(rgb.match(/\d+/)[0]));
    });
    expect(text - background).toBeGreaterThan(180);
  });
}
