import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, onTestFinished, test } from 'vitest';
import { exported } from '../../formats/support.js';
import { runCli } from '../../support/cli.js';
import { scratchDir, twinModelDir } from '../../support/fixtures.js';
import { jsonLines, serveCommand } from '../../support/http.js';
import { DESK, examples, FLAGGED } from '../../support/teaching.js';
import { hasChromium, playground, poll } from './browser.js';

const LISTED = '[role=option] .text';

if (hasChromium()) {
  const here = playground();

  async function withQuestions(questions, options = {}) {
    const tab = await here.open(options);
    const { page, button } = tab;
    const folder = scratchDir();
    await tab.paste({ questions });
    await tab.go('Rows');
    return {
      ...tab,
      choose: (name, content) =>
        page.locator('[type=file]').setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(content) }),
      /** Resolves with the name of the file, which is saved where `command` runs. */
      async save(name) {
        const [download] = await Promise.all([page.waitForEvent('download'), button(name).click()]);
        await download.saveAs(join(folder, download.suggestedFilename()));
        return download.suggestedFilename();
      },
      table: (name) => parse(readFileSync(join(folder, name)), { bom: true, columns: true }),
      async command(...args) {
        const model = ['--engine', 'portable', '--model-dir', twinModelDir('qwen2-e8')];
        const { status, stdout, stderr } = await runCli([...args, ...model], { cwd: folder });
        expect(status, stderr).toBe(0);
        return stdout;
      },
      folder,
    };
  }

  test('from a dropped file to a taught one, by keyboard, with downloads that the commands take', async () => {
    const { page, button, see, go, texts, save, table, command, folder } = await withQuestions({
      desk: DESK,
      flagged: FLAGGED,
    });
    const rows = examples(30).map((row, at) => ({
      ...row,
      state: at === 0 ? `=1+1 <b>é</b> ${row.state}` : row.state,
    }));
    const file = `Export of May\r\n\r\nid;Message\r\n${rows.map(({ state }, at) => `${at};${state}\r\n`).join('')}30;\r\n`;
    await page.evaluate(
      (bytes) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], 'may.csv'));
        document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
      },
      [...Buffer.from(file, 'latin1')],
    );
    await see('Export of May');
    await button('Answer 31 rows').click();
    await see('1 row could not be answered');
    const shares = (await texts('[role=option] .share')).map(Number.parseFloat);
    expect(shares).toEqual(shares.toSorted((a, b) => a - b));

    const labelled = new Map();
    async function labelNext(count) {
      for (let done = 0; done < count; done++) {
        const [text] = await texts('.reading .text');
        const { desk } = rows.find(({ state }) => state === text).labels;
        const isRight = (await texts('.choice.top bdi'))[0] === desk;
        await page.keyboard.press(isRight ? 'Enter' : String(1 + Object.keys(DESK.criteria).indexOf(desk)));
        labelled.set(text, desk);
        await see(`${labelled.size} labelled`);
      }
    }
    await labelNext(5);
    await go('Teach');
    await see('Label 3 more rows');
    expect(await button('Teach from 5 rows').isDisabled()).toBe(true);
    await go('Rows');
    await page.reload();
    await see('5 labelled');
    await see('1 row could not be answered');
    await labelNext(19);

    const guarded = (text) => text.replace(/^=/, "'=");
    const results = table(await save('Results'));
    expect(results.map((row) => [row.Message, row['desk.label'], row['kev.error']])).toEqual([
      ...rows.map(({ state }) => [guarded(state), labelled.get(state) ?? '', '']),
      ['', '', 'its text is empty'],
    ]);
    const files = [await save('Labels'), '--questions', await save('Question set'), '--column', 'text'];
    expect(new Map(table(files[0]).map(({ text, desk }) => [text, desk]))).toEqual(
      new Map([...labelled].map(([text, desk]) => [guarded(text), desk])),
    );

    await go('Teach');
    await button('Teach from 24 rows').click();
    await see('Taught from 24 rows');
    await see('kev-serve serve --taught questions.taught.json');
    const taught = join(folder, await save('Download the taught file'));
    const [taughtAgain, evaluated, batched, served] = await Promise.all([
      command('teach', ...files, '--json', '--out', 'again.json').then(JSON.parse),
      command('eval', ...files, '--json').then(JSON.parse),
      command('batch', 'labels.csv', ...files.slice(1)),
      serveCommand(['--taught', taught]),
    ]);
    onTestFinished(() => served.stop());
    const { before, after } = taughtAgain.questions.desk;
    expect((await texts('.gain .share')).map(Number.parseFloat)).toEqual(
      [before, after].map((share) => expect.closeTo(share * 100, 0)),
    );
    expect(evaluated.questions.desk).toMatchObject({ accuracy: expect.closeTo(before, 3) });
    expect(jsonLines(batched).map(({ answers }) => Object.keys(answers))).toEqual(
      new Array(24).fill(['desk', 'flagged']),
    );
    for (const { state, labels } of examples(3, 100)) {
      const { answers } = (await served.post('', { state, questions: { desk: DESK } })).json;
      expect(answers.desk).toMatchObject({ choice: labels.desk, taught: true });
    }
  });

  test('labels for levels named 1 to 5 come from a column, and reach eval as the same levels', async () => {
    const stars = { type: 'score', instructions: 'How many stars?', criteria: ['1', '2', '3', '4', '5'] };
    const { page, button, see, texts, choose, save, command, folder } = await withQuestions({ stars });
    await choose('reviews.csv', 'review,stars\nIt was awful,1\nIt was lovely,5\nIt was fine,3\nNo idea at all,9\n');
    await button(/Use the labels in the column/).click();
    await see('Took 3 labels from “stars”. Left out 1 cell with no such answer: "9".');
    const name = await save('Labels');
    const saved = jsonLines(readFileSync(join(folder, name), 'utf8'));
    expect(saved.map(({ questions }) => questions.stars.label)).toEqual([0, 4, 2]);
    const { classes } = JSON.parse(await command('eval', name, '--json')).questions.stars;
    expect(classes.filter(({ rows }) => rows > 0).map(({ label }) => label)).toEqual(['1', '3', '5']);
    const clear = () => page.getByLabel('Change many labels').selectOption('Clear all labels');
    page.once('dialog', (dialog) => dialog.dismiss());
    await clear();
    await see('3 labelled');
    page.once('dialog', (dialog) => dialog.accept());
    await clear();
    await see('0 labelled');
    await page.getByText('It was awful').click();
    await page.keyboard.press('2');
    await button('Undo').click();
    await poll(() => texts('[role=option] .chip')).toEqual(['✓ 2', '✓ 5', '✓ 3']);
  });

  test('labels outlast a newer export, a pasted set and a renamed option; answers do not outlast their model', async () => {
    const desk = (first) => ({ desk: { type: 'choice', criteria: { [first]: null, post: null } } });
    const { page, button, see, go, paste, texts, choose } = await withQuestions(desk('biling'));
    const file = 'subject,body,desk\nRefund,I was charged twice,biling\nParcel,It has not come,post\n';
    const marks = () => texts('[role=option] .chip.good');
    await choose('may.csv', file);
    await page.getByLabel('Text column').selectOption('subject');
    await button(/Use the labels in the column/).click();
    await choose('june.csv', `${file}Hello,Just saying hello,\n`);
    await see('3 rows');
    expect(await marks()).toEqual(['✓ biling', '✓ post']);

    await go('Ask');
    await paste({ other: { type: 'noul', instructions: 'Is it spam?' } });
    await page.reload();
    await button('Undo').click();
    await paste(desk('billing'));
    await go('Rows');
    await page.getByLabel('Move the labels “biling”').selectOption('billing');
    await poll(marks).toEqual(['✓ billing', '✓ post']);

    await button('Answer 3 rows').click();
    await see('All answered');
    await poll(async () => {
      await page.reload();
      await see('2 labelled');
      return texts('.file-bar [role=status]');
    }).toEqual(['Answers saved from last time. ']);
    await page.route('**/stream?*', (route) => route.fulfill({ status: 503, json: { error: 'No room' } }));
    await button('Answer again').click();
    await see('No room');
    await poll(() => texts('[role=option] .share')).toHaveLength(3);
    await page.route('**/v1/models', (route) => route.fulfill({ json: { models: [{ run: 'another' }] } }));
    await page.reload();
    await see('The server runs another model now');
    expect(await texts('[role=option] .share')).toEqual([]);
  });

  test('of many options, the likeliest have the digits, and any is found by its name', async () => {
    const criteria = Object.fromEntries(Array.from({ length: 12 }, (_, at) => [`desk ${at}`, null]));
    const { page, button, see, texts, choose } = await withQuestions({ desk: { type: 'choice', criteria } });
    await choose('two.txt', 'My parcel is late\nI was charged twice\n');
    await button('Answer 2 rows').click();
    await see('All answered');
    const shares = (await texts('.choice .share')).map(Number.parseFloat);
    expect([shares.length, shares]).toEqual([12, shares.toSorted((a, b) => b - a)]);
    const [, second] = await texts('.choice bdi');
    await page.keyboard.type('2/desk 1\n', { delay: 50 });
    await poll(() => texts('[role=option] .chip')).toEqual([`✓ ${second}`, '✓ desk 1']);
  });

  test('5,000 rows are listed a window at a time, and hold still for whoever labels them', async () => {
    const { page, button, see, texts, choose } = await withQuestions({ flagged: FLAGGED });
    // The later a row is, the less sure its answer, so every arrival would go to the top.
    const waiting = [];
    const answer = (route) => {
      const states = jsonLines(route.request().postData()).slice(1);
      const lines = states.map((state) => ({
        answers: { flagged: { noul: 1 - Number(state.split(' ')[1]) / 10_001 } },
      }));
      return route.fulfill({ body: lines.map((line) => `${JSON.stringify(line)}\n`).join('') });
    };
    let calls = 0;
    await page.route('**/stream?*', (route) => (++calls === 3 ? void waiting.push(route) : answer(route)));
    await choose('many.txt', Array.from({ length: 5000 }, (_, at) => `row ${at}\n`).join(''));
    await button('Answer 5,000 rows').click();
    await see('128 of 5,000');
    await button('Start labelling now').click();
    await page.keyboard.press('n');
    const held = await texts(LISTED);
    expect(held.slice(0, 2)).toEqual(['row 127', 'row 126']);
    await answer(waiting[0]);
    await see('All answered');
    expect([await texts(LISTED), await texts('.reading .text')]).toEqual([held, ['row 126']]);

    await button('Sort the least sure first (4,872 new)').click();
    await poll(() => texts('.reading .text')).toEqual(['row 4999']);
    await page.keyboard.press('End');
    await poll(() => texts('[aria-selected=true] > :not(.share)')).toEqual(['row 127', '✓ no']);
    expect(await page.getByRole('listbox').getByRole('option').count()).toBeLessThan(40);

    calls = 0;
    await button('Answer again').click();
    await see('128 of 5,000');
    await button('Cancel').click();
    await see('Answer 4,872 rows');
  });

  test('on a phone with no storage, it says so, and asks how to read a file that is in doubt', async () => {
    const script = () => {
      const refuse = () => {
        throw new DOMException('', 'SecurityError');
      };
      for (const name of ['localStorage', 'indexedDB']) Object.defineProperty(window, name, { get: refuse });
    };
    const { page, button, see, texts, choose, go } = await withQuestions(
      { flagged: FLAGGED },
      { script, viewport: { width: 360, height: 700 } },
    );
    await see('a reload may lose it');
    await choose('old.csv', exported('windows-1251.csv'));
    await see('as in “Encoding: windows-1251”');
    await page.getByLabel('Encoding').fill('windows-1251');
    await button('Read it again').click();
    await poll(async () => (await texts(LISTED))[0]).toBe('С меня дважды списали деньги.');
    await choose('inbox.mbox', exported('inbox.mbox'));
    await button('Answer 2 rows').click();
    await see('All answered');
    expect(await texts('[role=alert]')).toEqual([]);
    const width = () => page.evaluate(() => document.documentElement.scrollWidth);
    expect(await width()).toBe(360);
    await go('Teach');
    await see('Label at least 8 rows');
    expect(await width()).toBe(360);
  });
}
