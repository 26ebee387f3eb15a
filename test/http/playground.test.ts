import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { exported } from '../formats/support.js';
import { ROOT } from '../support/fixtures.js';
import { rawConnection, serveHere, until } from '../support/http.js';
import { deskOf, inboxCsv, sittingAt, tableIn } from '../support/label.js';
import { DESK, FLAGGED, QUESTIONS } from '../support/teaching.js';

const KEY = { authorization: 'Bearer sesame' };
let server: Awaited<ReturnType<typeof serveHere>>;
beforeAll(async () => {
  server = await serveHere({ apiKey: 'sesame', model: { maxTokens: 200 } });
});
afterAll(() => server.close());

let sittings = 0;
const fresh = () => sittingAt(server.url, `s${sittings++}`, KEY);
const asked = (questions, keys = [], areTags = false) => ({
  questions: { json: JSON.stringify(questions), keys, areTags },
});
const deskWith = (...names) => ({ ...DESK, criteria: Object.fromEntries(names.map((name) => [name, null])) });

async function opened(csv, setup = asked({ desk: DESK })) {
  const sitting = fresh();
  await sitting.act('file?name=inbox.csv', csv);
  await sitting.act('setup', setup);
  const labels = async () => tableIn(await sitting.act('download', { which: 'labels' }));
  const list = (name, search = '') => sitting.act('list', { list: name, search, count: 100 });
  return { ...sitting, labels, list };
}

test('the page has a strict policy, and its script carries the licence of what it bundles', async () => {
  const [page, script] = await Promise.all(['/', '/playground/main.js'].map((path) => server.get(path)));
  expect(page.headers['content-security-policy']).toMatch(/^default-src 'self';/);
  expect(script.text).toMatch(/^\/\*! This file includes Preact[\s\S]+Permission is hereby granted/);
});

test.each(['file', 'labels', 'download'])(
  'a sitting’s %s has the key, Origin and Host checks, and a limit',
  async (action) => {
    await sittingAt(server.url, 'guarded', KEY).act('file', 'One text\n');
    const statusWith = async (headers) => (await sittingAt(server.url, 'guarded', headers).post(action)).status;
    expect(await statusWith({})).toBe(401);
    expect(await statusWith({ ...KEY, origin: 'https://elsewhere.example' })).toBe(403);
    expect(await statusWith({ ...KEY, host: 'elsewhere.example' })).toBe(403);
    const head = `POST /playground/sittings/guarded/${action} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer sesame\r\nConnection: close`;
    const { reply } = rawConnection(server.url, `${head}\r\nContent-Length: ${32 * 2 ** 20 + 1}\r\n\r\n`);
    expect(await reply).toMatch(/^HTTP\/1.1 413[\s\S]+32 MiB limit/);
  },
);

describe('reading a file', () => {
  const read = async (query, body) => (await fresh().act(`file?${query}`, body)).view;

  test('takes a packed UTF-16 table with semicolons, a title and a broken row', async () => {
    const text =
      '\ufeffTickets of May\r\n\r\nid;Text\r\n1;"Größe; falsch"\r\n2;Late again\r\n3;a;b\r\n4;Thanks\r\n5;Bye\r\n';
    const { file } = await read('name=may.csv.gz', gzipSync(Buffer.from(text, 'utf16le')));
    expect([file.rows, file.columns, file.notices.join()]).toEqual([
      5,
      ['id', 'text'],
      expect.stringContaining('Tickets of May'),
    ]);
    expect(file.sample).toEqual(['Größe; falsch', 'Late again', 'Thanks', 'Bye'].map((each) => [['text', each]]));
  });

  test('asks for a sheet, takes one, and names it in the command', async () => {
    const { status, json } = await fresh().post('file?name=b.xlsx', exported('xlsxwriter.xlsx'));
    expect([status, json.error]).toEqual([422, expect.stringMatching(/^b.xlsx has the sheets .*--sheet/)]);
    const { file, commands } = await read('name=b.xlsx&sheet=Survey&column=Q1', exported('xlsxwriter.xlsx'));
    expect([file.sample, commands.batch.join(' ')]).toEqual([
      [[['Q1', 'Charged twice.']]],
      expect.stringContaining('--sheet Survey'),
    ]);
  });

  test('refuses a picture by name, and keeps the file before it', async () => {
    const { post, act } = await opened(inboxCsv(3));
    const { status, json } = await post('file?name=photo.png', readFileSync(join(ROOT, 'docs/playground.png')));
    expect([status, json.error, (await act('view')).file.rows]).toEqual([
      422,
      expect.stringMatching(/^photo.png is .*(image|picture)/),
      3,
    ]);
  });

  test('says that it stopped at 20,000 rows, in a file over the usual limit of a body', async () => {
    const { file } = await read('input-format=lines', `${'word '.repeat(50)}\n`.repeat(20_001));
    expect([file.rows, file.notices[0]]).toEqual([20_000, expect.stringContaining('only the first 20,000 rows')]);
    await until(() => server.service.budget.heldBytes === 0);
  });
});

describe('labels', () => {
  test('follow an option that is renamed or swapped, and a question that is reworded', async () => {
    const keys = [['k', 'n', 's', 'w']];
    const { act, labelNext, labels } = await opened(inboxCsv(12), asked({ desk: DESK }, keys));
    const texts = await labelNext(9);
    await act('setup', asked({ room: { ...deskWith('south', 'north', 'left'), instructions: 'Where?' } }, keys));
    const renamed = { north: 'south', south: 'north', west: 'left' };
    expect((await labels()).map((row) => row['room.label'])).toEqual(texts.map((text) => renamed[deskOf(text)]));
  });

  test('of a question or an option that has gone are kept until they are discarded', async () => {
    const { act, labelNext, labels } = await opened(inboxCsv(9));
    await labelNext(9);
    const countsAfter = async (action, body) => (await act(action, body)).view.counts;
    expect(await countsAfter('setup', asked({ desk: FLAGGED }, [['other']]))).toMatchObject({
      labelled: 0,
      earlier: [['Which desk?', 9]],
    });
    const without = asked({ desk: deskWith('north', 'south') });
    expect(await countsAfter('setup', without)).toMatchObject({ labelled: 6, earlier: [['Which desk?', 3]] });
    const moved = {
      title: 'Which desk?',
      source: { kind: 'earlier', name: 'Which desk?' },
      meanings: [['west', 'south']],
    };
    expect(await countsAfter('take', moved)).toMatchObject({ labelled: 9, earlier: [] });
    await act('setup', asked({ flagged: FLAGGED }));
    await act('discard', { which: { earlier: 'Which desk?' } });
    expect(await labels()).toEqual([]);
  });

  test('follow their rows to other columns, and rows with one body are labelled apart', async () => {
    const { act, labels } = await opened('subject,body\nzorbik,See below\nquenta,See below\nblivet,Thanks\n');
    const { view } = await act('setup', { columns: ['body'] });
    expect(view.upcoming).toHaveLength(2);
    await act('labels', { changes: [{ texts: [['body', 'See below']], labels: [['Which desk?', ['north']]] }] });
    const { upcoming } = (await act('setup', { columns: ['subject', 'body'] })).view;
    expect(upcoming.map(({ texts }) => texts[0][1]).sort()).toEqual(['blivet', 'quenta']);
    expect(await labels()).toMatchObject([{ subject: 'zorbik', body: 'See below', 'desk.label': 'north' }]);
  });

  test('all teach after a newer export that lacks their rows and has a wordier column', async () => {
    const { act, labelNext, settled } = await opened(inboxCsv(40));
    await labelNext(40);
    const newer = inboxCsv(13)
      .replace('id,', 'note,')
      .replace(/^(\d+),/gm, `${'so many words here '.repeat(9)}$1,`);
    await act('file?name=newer.csv', newer);
    const { setup, counts, standings } = await settled();
    expect([setup.columns, counts.labelled, counts.absent, standings[0].labels]).toEqual([['text'], 40, 27, 40]);
  });

  test('keep their rows of JSON that lack a text column, when the file is read again', async () => {
    const rows = [
      { subject: 'About my zorbik', body: 'It is late again today' },
      { body: 'Where is the quenta form?' },
    ];
    const jsonl = rows.map((row) => JSON.stringify(row)).join('\n');
    const { act, labelNext } = fresh();
    await act('file?name=a.jsonl', jsonl);
    await act('setup', asked({ desk: DESK }));
    await labelNext(2);
    expect((await act('file?name=a.jsonl', jsonl)).view.counts).toMatchObject({ labelled: 2, absent: 0 });
  });

  test('are taken from a column by a map, and a scale’s bare numbers are not guessed', async () => {
    const csv = 'text,kind,stars\nWin a prize now,spam,1\nSee you at lunch,ham,2\nFree money for you,spam,1\n';
    const { act, labels } = await opened(
      csv,
      asked({ spam: { type: 'noul' }, size: { type: 'score', criteria: ['s', 'm', 'l'] } }),
    );
    const from = (title, name) => ({ title, source: { kind: 'column', name } });
    expect((await act('values', from('size', 'stars'))).map(({ choice }) => choice)).toEqual([null, null]);
    expect(await act('values', from('spam', 'kind'))).toMatchObject([
      { value: 'spam', rows: 2 },
      { value: 'ham', rows: 1 },
    ]);
    await act('take', {
      ...from('spam', 'kind'),
      meanings: [
        ['spam', 'yes'],
        ['ham', 'no'],
      ],
    });
    expect((await labels()).map((row) => [row['spam.label'], row['kev.picked']])).toEqual(
      ['true', 'false', 'true'].map((label) => [label, 'unknown']),
    );
  });

  test('of tags do not say no to a tag that came later', async () => {
    const tags = (...names) =>
      asked(Object.fromEntries(names.map((name) => [name, { type: 'noul', instructions: name }])), [], true);
    const { act, labels } = await opened(inboxCsv(3), tags('bug', 'slow'));
    const { upcoming, fields } = await act('view');
    await act('labels', { changes: [{ texts: upcoming[0].texts, labels: [[fields[0].title, ['bug', 'slow']]] }] });
    expect((await labels())[0]['tags.label']).toMatch(/^bug\W+slow$/);
    expect((await act('setup', tags('bug', 'slow', 'new'))).view.counts).toMatchObject({
      labelled: 0,
      earlier: [[fields[0].title, 1]],
    });
  });
});

test('a sitting ends with final answers, marks and likely wrong labels, and leaves the server as it was', async () => {
  const { act, labelNext, list, labels } = await opened(`${inboxCsv(90)}90,\n`);
  const texts = await labelNext(60);
  const label = (text, name) =>
    act('labels', { changes: [{ texts: [['text', text]], labels: [['Which desk?', [name]]] }] });
  const wrong = deskOf(texts[0]) === 'north' ? 'south' : 'north';
  await label(texts[0], wrong);
  const sought = (await list('all')).cards.find(({ labels, error }) => !labels[0] && !error).texts[0][1];
  await label(sought, deskOf(sought));
  expect((await labels()).filter((row) => row['kev.picked'] !== 'random').map(({ text }) => text)).toEqual([sought]);

  const rows = tableIn(await act('download', { which: 'answers' }));
  expect(
    rows
      .filter((row) => row['desk.answer'] !== deskOf(row.text))
      .map((row) => [row['desk.answer'], row['desk.source']]),
  ).toEqual([
    [wrong, 'label'],
    ['', ''],
  ]);
  const marked = rows.filter((row) => row['desk.review'] === 'true');
  expect([marked.length < 30, marked.at(-1)['kev.error']]).toEqual([true, expect.stringContaining('empty')]);
  expect(tableIn(await act('download', { which: 'review' }))).toEqual(marked);
  await expect.poll(async () => (await list('all')).answered, { timeout: 60_000 }).toBe(91);
  expect((await list('review')).cards.map(({ line }) => line)).toEqual(marked.map(({ id }) => Number(id) + 2));
  expect((await list('doubtful')).cards[0]).toMatchObject({
    labels: [[wrong]],
    answers: [{ picks: [deskOf(texts[0])] }],
  });

  const { json } = await server.post('', { state: 'the zorbik form', questions: QUESTIONS }, { headers: KEY });
  expect(Object.keys(json.answers.desk)).not.toContain('taught');
  expect(JSON.stringify(server.logs)).not.toContain('zorbik');
});

test('rows that the starter cannot read are marked, and the multilingual model is offered', async () => {
  const starter = await serveHere({ model: { modelDir: join(ROOT, 'models/starter') } });
  onTestFinished(() => starter.close());
  const { act } = sittingAt(starter.url, 'mixed');
  expect((await act('file', 'My parcel is late.\nPlease refund me.\n')).view.advice).toBeUndefined();
  const { view } = await act('file', 'My parcel is late.\n荷物がまだ届いていません。\n');
  expect(view.advice).toMatch(/^About 50% .*--model multilingual/);
  await act('setup', asked({ desk: DESK }));
  const warnings = tableIn(await act('download', { which: 'answers' })).map((row) => row['kev.warning']);
  expect(warnings).toEqual(['', expect.stringContaining('multilingual')]);
});

test('a sitting that was dropped for newer ones comes back from the browser’s copy', async () => {
  const { act, post, labelNext } = await opened(inboxCsv(9));
  await labelNext(3);
  const { saved, view } = await act('setup', { maxError: 0.05 });
  for (let count = 0; count < 4; count++) await fresh().act('file', 'One text\n');
  expect((await post('view')).status).toBe(404);
  const again = (await act(`file?name=inbox.csv&labels-bytes=${Buffer.byteLength(saved)}`, saved + inboxCsv(9))).view;
  expect([again.setup, again.counts]).toEqual([view.setup, view.counts]);
});

test('a page that waits for a change does not hold up a server that is stopping', async () => {
  const { act } = fresh();
  const { view } = await act('file', 'One text\n');
  const waiting = act('view', { after: view.version });
  await until(() => server.service.budget.heldBytes > 0);
  await server.close();
  expect((await waiting).version).toBe(view.version);
});
