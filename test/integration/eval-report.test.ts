import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runCli } from '../support/cli.js';
import { scratchFile } from '../support/files.js';
import { scratchDir, twinModelDir } from '../support/fixtures.js';
import { hasTool } from '../support/tools.js';
import { onPath } from './http/tools.js';

const executablePath = onPath('chromium');

const ID = 'which_team_or_specialist_queue_should_handle_this_customer_ticket_first';
const TEAMS = Array.from({ length: 24 }, (_, at) =>
  at % 2 ? `Support / Cards and payments / Second line ${at}` : `${'ESCALATION'.repeat(6)}${at}`,
);
const LEVELS = ['Can wait', 'Today', 'Drop everything'];
const QUESTIONS = {
  [ID]: { type: 'choice', criteria: Object.fromEntries(TEAMS.map((team) => [team, null])) },
  urgency: { type: 'score', instructions: 'How urgent?', criteria: LEVELS },
};
/** The twin's answers are arbitrary, so most labels are missed. The last one is bad. */
const ROWS = [...TEAMS, ...TEAMS, 'x'.repeat(200)].map((team, at) => ({
  text: `Ticket ${at}: ${'late '.repeat(at % 7)}`,
  [ID]: team,
  urgency: at % 3,
}));

if (hasTool(executablePath, 'Chromium, from .ci/install-http')) {
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  let page: Awaited<ReturnType<typeof browser.newPage>>;
  let questions: Record<string, { confusions: unknown[]; automation: { threshold: number; rows: number } }>;
  beforeAll(async () => {
    const path = join(scratchDir(), 'report.html');
    const { stdout } = await runCli([
      ...['eval', scratchFile('in.jsonl', ROWS.map((row) => JSON.stringify(row)).join('\n')), '--column', 'text'],
      ...['--questions', scratchFile('set.json', JSON.stringify(QUESTIONS)), '--threshold', '0.1'],
      ...['--engine', 'portable', '--model-dir', twinModelDir('qwen2-e8')],
      ...['--max-error', '80%', '--json', '--report', path],
    ]);
    ({ questions } = JSON.parse(stdout));
    browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
    page = await browser.newPage();
    await page.goto(pathToFileURL(path).href);
  });
  afterAll(() => browser?.close());

  const tableUnder = (id, title) =>
    page.locator('section').filter({ hasText: id }).locator(`h3:text-is("${title}") + table`);
  const cellsOf = (table) =>
    table.locator('tbody tr').evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));

  test('confusions past the first 15 are counted, and one click away', async () => {
    const { length } = questions[ID].confusions;
    const rows = page.locator('section').first().locator('tbody tr:visible:has(td.words + td.words)');
    expect(await rows.count()).toBe(15);
    await page.getByText(`Show the other ${length - 15} of ${length}`).click();
    expect(await rows.count()).toBe(length);
  });

  test.each([1280, 800, 600, 390, 320])('at %i px, every cell is whole and inside the window', async (width) => {
    await page.setViewportSize({ width, height: 800 });
    const cut = await page.locator('h1, h2, h3, p, th, td, svg text').evaluateAll((all) =>
      all.flatMap((each) => {
        const { left, right } = each.getBoundingClientRect();
        const spills = each instanceof HTMLElement && each.scrollWidth > each.clientWidth + 1;
        return spills || left < 0 || right > document.documentElement.clientWidth ? [each.textContent] : [];
      }),
    );
    expect(cut).toEqual([]);
  });

  test('on a phone, each figure of a wide table has its heading beside it', async () => {
    await page.setViewportSize({ width: 390, height: 800 });
    const accuracy = page.locator('table').first().locator('td').nth(2);
    expect(await accuracy.evaluate((cell) => getComputedStyle(cell, '::before').content)).toBe('"accuracy"');
  });

  test('levels go by their names', async () => {
    const names = async (title, count) =>
      (await cellsOf(tableUnder('urgency', title))).flatMap((cells) => cells.slice(0, count));
    expect(await names('Classes', 1)).toEqual(LEVELS);
    expect(new Set(await names('Commonest confusions', 2))).toEqual(new Set(LEVELS));
  });

  test('thresholds are listed down to all the rows, with the chosen one marked', async () => {
    const table = tableUnder('urgency', 'Thresholds');
    const rows = await cellsOf(table);
    expect(rows.length).toBeGreaterThan(5);
    expect(rows.at(-1).slice(1, 3)).toEqual(['100.0%', String(ROWS.length)]);
    const { threshold, rows: automated } = questions.urgency.automation;
    const [shown, , count] = await table.locator('.chosen td').allTextContents();
    expect([shown, count].map(Number)).toEqual([threshold, automated]);
  });

  test.each(['light', 'dark'])('all text has a contrast of 4.5 in %s mode', async (colorScheme) => {
    await page.emulateMedia({ colorScheme });
    const [paper, ...inks] = await page.evaluate(() => [
      getComputedStyle(document.body).backgroundColor,
      ...new Set([...document.querySelectorAll('h1, p, th, td, summary')].map((each) => getComputedStyle(each).color)),
    ]);
    // WCAG 2's relative luminance, with its offset for contrast.
    const light = (color) => {
      const [r, g, b] = color.match(/\d+/g).map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
      return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const contrasts = inks.map((ink) => (light(ink) / light(paper)) ** (colorScheme === 'dark' ? 1 : -1));
    expect(Math.min(...contrasts)).toBeGreaterThan(4.5);
  });
}
