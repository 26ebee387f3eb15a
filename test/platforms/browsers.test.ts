// The page's main jobs. integration/playground tests the rest, in Chromium.
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { poll } from '../integration/playground/browser.js';
import { serveCommand } from '../support/http.js';
import { DESK_FLAGS, deskOf, inboxCsv, inboxFolder, labelCommand, tableAt } from '../support/label.js';
import { CODES } from '../support/teaching.js';
import { hasTool } from '../support/tools.js';
import { isInstalled } from './emulators.js';
import { BROWSERS, KEYS, openIn } from './webdriver.js';

const shownIn = async (tab) => (await tab.texts('.reading .text')).at(-1);

async function pressOnRow(tab, keyOf) {
  await poll(() => shownIn(tab)).toBeDefined();
  const text = await shownIn(tab);
  await tab.press(keyOf(text));
  await poll(() => shownIn(tab)).not.toBe(text);
  return text;
}

if (hasTool(isInstalled, 'Firefox and WebKit, from .ci/platforms')) {
  describe.each(Object.keys(BROWSERS))('in %s', (browser) => {
    test('a typed question is answered, a file is labelled, and both outlast a reload', async () => {
      const server = await serveCommand();
      onTestFinished(() => server.stop());
      const tab = await openIn(browser, server.url);
      await tab.click('summary', 'Start from');
      await tab.click('button', 'A blank form');
      await tab.type('#text', 'Café closed');
      await tab.type('[aria-label=Question]', 'Is it open?');
      await tab.press(KEYS.Control, KEYS.Enter);
      const request = { state: 'Café closed', questions: { q: { type: 'noul', instructions: 'Is it open?' } } };
      const { noul } = (await server.post('', request)).json.answers.q;
      await poll(() => tab.texts('.stack:not(.stale) .share')).toContain(`${(100 * noul).toFixed(1)}%`);

      await tab.click('nav a[href*=label]');
      await tab.chooseFile(join(inboxFolder(inboxCsv(10)), 'inbox.csv'));
      for (const key of 'ynn') await pressOnRow(tab, () => key);
      await tab.see(/3 rows labelled/);
      await tab.reload();
      await tab.see(/3 rows labelled/);
      await tab.click('nav a[href*=ask]');
      expect(await tab.value('#text')).toBe('Café closed');
    });

    test('an inbox is labelled by keyboard, up to a promise and every row’s answer', async () => {
      const cwd = inboxFolder(inboxCsv(60));
      const tab = await openIn(browser, (await labelCommand(cwd, [...DESK_FLAGS, '--max-error', '20%'])).url);
      const labelled = [];
      const keyOf = (text) => String(Object.keys(CODES).indexOf(deskOf(text)) + 1);
      while (labelled.length < 40) labelled.push(await pressOnRow(tab, keyOf));
      await pressOnRow(tab, () => 'u');
      expect(await shownIn(tab)).toBe(labelled.pop());
      await tab.see(/\d+% of your 60 rows can be automated/);
      await poll(() => tableAt(cwd, 'inbox.labels.csv').map((row) => [row.text, row['q.label']])).toEqual(
        labelled.map((text) => [text, deskOf(text)]),
      );
      await tab.click('a', 'Finish');
      await tab.click('label', 'All rows');
      await poll(async () => (await tab.texts('.row .chip')).length).toBeGreaterThan(20);
    });
  });
}
