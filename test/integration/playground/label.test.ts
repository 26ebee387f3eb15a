import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { FIXTURES, ROOT, scratchDir } from '../../support/fixtures.js';
import { serveCommand } from '../../support/http.js';
import { DESK_FLAGS, deskOf, inboxCsv, inboxFolder, labelCommand, tableAt, tableIn } from '../../support/label.js';
import { CODES, DESK, QUESTIONS } from '../../support/teaching.js';
import { hasChromium, playground, poll } from './browser.js';

const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };
const LABELS = 'inbox.labels.csv';

if (hasChromium()) {
  const here = playground();

  async function open(options = {}) {
    const tab = await here.open(options);
    const { page, button } = tab;
    const shown = () => page.locator('.reading .text').last().textContent();
    /** Presses keys that finish a row, and gives that row's text. */
    async function press(...keys) {
      const text = await shown();
      for (const key of keys) await page.keyboard.press(key);
      await page.waitForFunction((before) => document.querySelector('.reading .text')?.textContent !== before, text);
      return text;
    }
    return {
      ...tab,
      shown,
      press,
      async labelDesks(count) {
        const done = [];
        while (done.length < count)
          done.push(await press(String(Object.keys(CODES).indexOf(deskOf(await shown())) + 1)));
        return done;
      },
      choose: (name, content) =>
        page.locator('input[type=file]').setInputFiles({ name, mimeType: 'text/csv', buffer: Buffer.from(content) }),
      async download(name) {
        const [file] = await Promise.all([page.waitForEvent('download'), button(name).click()]);
        return readFileSync(await file.path(), 'utf8');
      },
    };
  }

  test('from no question to every row’s answer, by keyboard', async () => {
    const cwd = inboxFolder(inboxCsv(90));
    const { url } = await labelCommand(cwd, ['--max-error', '20%']);
    const { page, button, see, texts, shown, press, labelDesks, download } = await open({ url });
    await page.getByRole('textbox', { name: 'Question' }).fill('Which desk?');
    await page.getByRole('radio', { name: 'Pick one' }).check();
    await page.getByLabel('Option 1', { exact: true }).last().focus();
    await page.keyboard.type('north\nsouth\nwest');
    await button('Start labelling').click();

    const labelled = await labelDesks(40);
    const skipped = await press('s');
    await press('u');
    expect(await shown()).toBe(skipped);
    await press('0');
    await press('Backspace');
    await press('s');
    await see(/\d+% of your 90 rows can be automated/);
    await poll(() => page.locator('.plot .automated circle').count()).toBe(1);
    const suggested = /“(.+)”/.exec(await button(/Confirm/).innerText())[1];
    const confirmed = await shown();
    await page.keyboard.down('Enter');
    await page.keyboard.down('Enter');
    await page.keyboard.up('Enter');
    await poll(() => tableAt(cwd, LABELS).map((row) => [row.text, row['desk.label'], row['kev.picked']])).toEqual([
      ...labelled.map((text) => [text, deskOf(text), 'random']),
      [skipped, '', 'skipped'],
      [confirmed, suggested, 'random'],
    ]);

    await page.getByRole('link', { name: /^Finish/ }).click();
    const rows = tableIn(await download('Every row’s answer'));
    expect(rows.filter((row) => row['desk.source'] === 'label')).toHaveLength(41);
    await page.getByRole('radio', { name: /All rows/ }).check();
    await page.getByLabel('Find rows').fill(skipped);
    const row = rows.find(({ text }) => text === skipped);
    await poll(() => texts('.row .chip')).toEqual([
      row['desk.answer'] + (row['desk.review'] === 'true' ? ' · review' : ''),
    ]);
    await page.locator('.row').click();
    await press('0');
    await poll(() => tableAt(cwd, LABELS).find(({ text }) => text === skipped)['desk.label']).toBe('(none of these)');
  });

  test('a full disk, a kill, a reload and a second tab lose no label', async () => {
    const cwd = inboxFolder(inboxCsv(60));
    const full = await labelCommand(cwd, DESK_FLAGS, { blocks: 2 });
    const first = await open({ url: full.url });
    const labelled = await first.labelDesks(30);
    await first.see('Not saved yet');
    await full.stop('SIGKILL');
    expect(tableAt(cwd, LABELS).length).toBeLessThan(30);
    await first.page.close();

    await labelCommand(cwd, DESK_FLAGS, { port: new URL(full.url).port });
    const tabs = [];
    for (const count of [30, 31]) {
      const tab = await open({ url: full.url, context: first.page.context() });
      await tab.see(`${count} rows labelled`);
      labelled.push(...(await tab.labelDesks(1)));
      await tab.see(`${count + 1} rows labelled`);
      tabs.push(tab);
    }
    await tabs[0].see('32 rows labelled');
    labelled.push(...(await tabs[0].labelDesks(1)));
    await poll(() => tableAt(cwd, LABELS).map((row) => [row.text, row['q.label']])).toEqual(
      labelled.map((text) => [text, deskOf(text)]),
    );
  });

  test('on a phone, tags are tapped for a row of two columns, and nothing runs off the screen', async () => {
    const cwd = inboxFolder(`subject,body\n<b>${'Long'.repeat(40)}</b>,It crashes and it is slow\n`);
    const { url } = await labelCommand(cwd, ['--tags', 'bug,slow,praise', '--column', 'subject', '--column', 'body']);
    const { page, button, see, texts, go } = await open({ url, ...PHONE });
    await button(/Confirm/).waitFor();
    expect([await texts('.reading .column'), await page.locator('.reading b').count()]).toEqual([
      ['subject', 'body'],
      0,
    ]);
    for (const tag of ['bug', 'slow', 'praise']) {
      const choice = page.locator('.choice', { hasText: tag });
      if ((await choice.getAttribute('aria-pressed')) !== String(tag !== 'praise')) await choice.tap();
    }
    const { y, height } = await button('Confirm “bug, slow”').boundingBox();
    expect(y + height).toBeLessThan(PHONE.viewport.height);
    const width = () => page.evaluate(() => document.documentElement.scrollWidth);
    expect(await width()).toBe(360);
    await button('Confirm “bug, slow”').tap();
    await see('No rows are left to label');
    await poll(() => tableAt(cwd, LABELS)[0]['tags.label']).toMatch(/^bug\W+slow$/);
    await go('Results');
    await see('Your labels are already saved');
    expect(await width()).toBe(360);
  });

  test('under serve, several questions and many options are labelled, and texts like formulas outlast a restart', async () => {
    const server = await serveCommand();
    const { page, paste, go, see, choose, press, download } = await open({ url: server.url });
    const criteria = Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`topic ${at}`, null]));
    await paste({ topic: { type: 'choice', criteria }, flagged: QUESTIONS.flagged });
    await go('Label');
    await choose('photo.png', readFileSync(join(ROOT, 'docs/playground.png')));
    await see(/photo.png is .*(image|picture)/);
    await choose('odd.csv', 'id,text\n1,=SUM(A1) is wrong\n2,@ann please look\n');
    await press('/', '2', '7', 'Enter', 'y');
    await press('0', 'n');
    await see('2 rows labelled');

    await server.stop();
    const next = await serveCommand(['--port', new URL(server.url).port]);
    onTestFinished(() => next.stop());
    await page.reload();
    await see('No rows are left to label');
    await go('Results');
    const rows = tableIn(await download('Labels'));
    expect(rows.map((row) => [row['topic.label'], row['flagged.label']])).toEqual([
      ['topic 27', 'true'],
      ['(none of these)', 'false'],
    ]);
    expect(rows.map(({ text }) => text).sort()).toEqual(["'=SUM(A1) is wrong", "'@ann please look"]);
  });

  test('a column’s labels are mapped, follow swapped names, outlast their question, and are served by the copied command', async () => {
    const server = await serveCommand();
    const { page, paste, go, see, button, texts, choose, download } = await open({ url: server.url });
    await paste({ desk: DESK });
    await go('Label');
    await choose(
      'inbox.csv',
      inboxCsv(30)
        .replace('id,', 'code,')
        .replace(/^\d+(?=,(.*))/gm, (_, text) => deskOf(text)[0]),
    );
    await button('Labels from a column').click();
    await page.getByLabel('from the column').selectOption('code');
    for (const desk of Object.keys(CODES)) await page.getByLabel(`Meaning of ${desk[0]}`).selectOption(desk);
    await button('Take the labels').click();
    await see('30 rows labelled');

    await button('Edit the questions').click();
    await page.getByLabel('Option 1', { exact: true }).last().fill('south');
    await page.getByLabel('Option 2', { exact: true }).last().fill('north');
    await button('Start labelling').click();
    await see('No rows are left to label');
    await go('Ask');
    await paste({ flagged: QUESTIONS.flagged });
    await go('Label');
    await see('Kept aside: 30 labels for “Which desk?”');
    await go('Ask');
    await button('Undo').click();
    await go('Results');

    const taught = join(scratchDir(), 'inbox.taught.json');
    writeFileSync(taught, await download('Taught file'));
    const [, command] = await texts('.command code');
    await server.stop();
    const next = await serveCommand(command.replace('inbox.taught.json', taught).split(' ').slice(3));
    onTestFinished(() => next.stop());
    const { questions } = JSON.parse(readFileSync(taught, 'utf8'));
    const { json } = await next.post('', { state: 'We received the zorbik form', questions });
    expect([next.url, json.answers.desk.choice, json.answers.desk.taught]).toEqual([server.url, 'south', true]);
  });

  test('keeps all that version 0.1 saved in the browser', async () => {
    const saveAsBefore = ({ localStorage: small, indexedDB: { name, store, values } }) => {
      Object.assign(localStorage, small);
      indexedDB.open(name).onupgradeneeded = ({ target }) => {
        const large = target.result.createObjectStore(store);
        for (const [key, value] of Object.entries(values)) large.put(value, key);
      };
    };
    // It runs before the page's own script, so the page finds the old work as a returning user's would.
    const script = `(${saveAsBefore})(${readFileSync(join(FIXTURES, 'formats/v1/playground.json'), 'utf8')})`;
    const { page, go, see, button, choose, download } = await open({ script });
    await go('Label');
    await see('3 rows labelled');
    // One label was made in an earlier file, of which the old page kept nothing else.
    await choose('april.csv', 'id,Body\n1,My password link has expired\n');
    await see('4 rows labelled');
    await go('Results');
    expect(tableIn(await download('Labels')).map((row) => [row.Body, row['team.label'], row['unhappy.label']])).toEqual(
      [
        ['I was  charged TWICE', 'billing', 'true'],
        ["'=cmd crashes the app", 'technical', ''],
        ['Where is my parcel, please?', 'delivery', 'false'],
        ['My password link has expired', 'account', ''],
      ],
    );
    await go('Ask');
    await button('Undo').click();
    expect(await page.getByLabel('Your text').inputValue()).toBe('My own text');
  });
}
