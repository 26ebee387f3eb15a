// How quickly `kev-serve label` shows its first row, the next row, and new figures, in Chromium.
// usage: node bench/playground.mjs DIR SET, where DIR/SET/train.jsonl has rows with "text" and "label"
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { stringify } from 'csv-stringify/sync';
import { chromium } from 'playwright-core';
import { labelsOf, readRows } from './support/labelled-sets.mjs';
import { median, milliseconds, printMachine, printTable } from './support/measure.mjs';

const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const [ROWS, LABELS, TIMED_LABELS, STARTS] = [5000, 300, 10, 3];
/** Quicker than anyone reads. */
const READING_MS = 300;

const [, , data, name] = process.argv;
const rows = readRows(join(data, name, 'train.jsonl')).slice(0, ROWS);
const options = labelsOf(rows).map(String);
const plain = (text) => text.replace(/\s+/g, ' ').trim();
const rightLabels = new Map(rows.map(({ text, label }) => [plain(text), String(label)]));
const cwd = mkdtempSync(join(tmpdir(), 'kev-label-'));
writeFileSync(join(cwd, 'inbox.csv'), stringify([['id', 'text'], ...rows.map(({ text }, at) => [at, text])]));
const criteria = Object.fromEntries(options.map((option) => [option, null]));
writeFileSync(
  join(cwd, 'set.json'),
  JSON.stringify({ q: { type: 'choice', instructions: 'Which kind is it?', criteria } }),
);

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium' });
const page = await browser.newPage();
page.setDefaultTimeout(300_000);
let command;

/** From the command to a row with its suggestion. The browser is already running. */
async function start() {
  if (command) await Promise.all([once(command, 'close'), command.kill('SIGINT')]);
  return milliseconds(async () => {
    const args = [CLI, 'label', 'inbox.csv', '--questions', 'set.json', '--port', '0'];
    command = spawn(process.execPath, args, { cwd, stdio: ['ignore', 'pipe', 'inherit'] });
    await page.goto(String((await once(command.stdout, 'data'))[0]));
    await page.locator('.confirm:enabled').waitFor();
  });
}

/** Labels the row, and gives the time from the key press to the frame that shows the next one. */
async function labelRow() {
  const right = rightLabels.get(plain(await page.locator('.reading .text').innerText())) ?? options[0];
  const isSought = options.length > 9;
  if (isSought) await page.getByLabel('Find an option').fill(right);
  await page.evaluate(() => {
    const shown = document.querySelector('.reading');
    window.nextRow = new Promise((resolve) => {
      const onKey = ({ timeStamp }) => {
        const look = () => (shown.isConnected ? requestAnimationFrame(look) : resolve(performance.now() - timeStamp));
        requestAnimationFrame(look);
      };
      addEventListener('keydown', onKey, { once: true, capture: true });
    });
  });
  await page.keyboard.press(isSought ? 'Enter' : String(options.indexOf(right) + 1));
  return page.evaluate(() => window.nextRow);
}

const figuresFor = (count) =>
  page.locator('.standing[aria-busy=false]', { hasText: `${count} rows labelled` }).waitFor();

const times = { first: [], next: [], figures: [], again: [] };
try {
  for (let count = 0; count < STARTS; count++) times.first.push(await start());
  for (let count = 0; count < LABELS; count++) {
    await sleep(READING_MS);
    times.next.push(await labelRow());
  }
  await figuresFor(LABELS);
  for (let count = 1; count <= TIMED_LABELS; count++) {
    times.figures.push(await milliseconds(() => labelRow().then(() => figuresFor(LABELS + count))));
  }
  for (let count = 0; count < STARTS; count++) times.again.push(await start());
} finally {
  await Promise.all([browser.close(), once(command, 'close'), command.kill('SIGINT')]);
  rmSync(cwd, { recursive: true });
}

printMachine();
printTable(
  [`${rows.length} rows, ${options.length} options`, 'Median, ms', 'Longest, ms'],
  Object.entries({
    'From the command to the first row': times.first,
    [`The same, carrying on from ${LABELS + TIMED_LABELS} labels`]: times.again,
    'From a key press to the next row': times.next,
    [`From a label to new figures, at ${LABELS} labels`]: times.figures,
  }).map(([measure, each]) => [measure, median(each).toFixed(0), Math.max(...each).toFixed(0)]),
);
