import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { openInput } from '../../dist/formats/open-input.js';
import { scratchFile } from '../support/files.js';
import { exported, read, setWith, statesOf } from './support.js';

const BODY = { columns: ['body'] };
const ENVELOPE = 'From a@example.test Sun Mar  1 10:00:00 2026\n';
const HEADERS = 'From: a@example.test\nSubject: Help\n\n';

test.each(['inbox.mbox', 'piped'])('a mailbox named %s gives a row a message', async (name) => {
  const { states, rows } = await read(name, exported('inbox.mbox'));
  const headers = { subject: 'Help', from: 'customer@example.test', date: '2026-03-01T10:00:00.000Z' };
  expect(states).toEqual([
    { ...headers, body: 'I was charged twice, please refund.' },
    { ...headers, body: 'The app crashes on login.' },
  ]);
  expect(rows.map(({ line }) => line)).toEqual([1, 9]);
});

// As test/fixtures/exports/make.py writes them.
test.each(['\n', '\r\n'])(
  "Python's mailbox is decoded, without its attachments, with lines ending in %j",
  async (end) => {
    const content = Buffer.from(exported('python.mbox').toString('latin1').replaceAll('\n', end), 'latin1');
    const headers = { from: 'Zoë Müller <zoe@example.test>', date: '2026-03-01T10:00:00.000Z' };
    expect(await statesOf('Inbox', content)).toEqual([
      { ...headers, subject: 'Возврат денег за заказ, который так и не пришёл', body: 'Верните деньги.' },
      { ...headers, subject: 'From lines', body: 'It broke.\n\nFrom Monday on, it crashes.\nFrom: me' },
      { ...headers, subject: 'Only HTML', body: 'Parcel\n\nNot here & late.' },
      { ...headers, subject: 'With an invoice', body: 'Café invoice attached.' },
    ]);
  },
);

test('any header may hold labels, and Message-ID is the id', async () => {
  const { rows, states } = await read('t.mbox', exported('python.mbox'), { labels: new Map([['ok', 'X-Team']]) });
  expect(rows.map(({ content }) => content.labels.get('ok'))).toEqual(['billing', 'technical', 'delivery', 'sales']);
  expect([Object.keys(states[0]), rows[0].id]).toEqual([['subject', 'from', 'date', 'body'], '<billing@example.test>']);
  await expect(read('t.mbox', exported('python.mbox'), { columns: ['text'] })).rejects.toThrow(/choose from "subject"/);
});

test('a "From " that nobody escaped opens no message', async () => {
  const body = `Hi.\n\nFrom Monday at 10:00\nNote: it broke\n\n${ENVELOPE}is what the log says`;
  expect(await statesOf('t.mbox', `${ENVELOPE}${HEADERS}${body}\n\nFrom \n${HEADERS}Bye`, BODY)).toEqual([body, 'Bye']);
  expect(await statesOf('piped', 'From here on it fails\nNote: twice\n')).toHaveLength(2);
});

test.each(['t.eml', 'piped'])('one message, named %s, is one row', async (name) => {
  expect(await statesOf(name, `${HEADERS}Two\nlines\n`, BODY)).toEqual(['Two\nlines']);
});

test('a message that names no code page gets a notice, and --encoding settles it', async () => {
  const content = Buffer.from(`${ENVELOPE}${HEADERS}\xcf\xf0\xe8\xe2\xe5\xf2\n\n${ENVELOPE}${HEADERS}Hi`, 'latin1');
  expect((await read('t.mbox', content, BODY)).notices).toMatch(/name no charset were read as .*--encoding/);
  expect(await statesOf('t.mbox', content, { ...BODY, encoding: 'windows-1251' })).toEqual(['Привет', 'Hi']);
});

test('a file that is no mailbox is refused', async () => {
  await expect(read('t.mbox', 'hello there\n')).rejects.toThrow(/line 1 of .* opens no message/);
});

const TRAP = `From the depot, Mon Aug 31 16:20\nStatus: lost\n\n>From me\n\n${ENVELOPE}Subject: forwarded`;

test.each(['t.eml', 'piped'])('a saved message, named %s, is never split', async (name) => {
  expect(await statesOf(name, `${HEADERS}${TRAP}`, BODY)).toEqual([TRAP]);
});

test('nor is one in a mailbox, at a sentence that looks like an envelope', async () => {
  const body = 'Hi.\n\nFrom the depot, Mon Aug 31 16:20\nStatus: lost';
  expect(await statesOf('t.mbox', `${ENVELOPE}${HEADERS}${body}`, BODY)).toEqual([body]);
});

test.each([
  ['Please view this message in HTML.', 'My parcel is lost.'],
  ['Ihr Programm kann diese Nachricht nicht anzeigen. Öffnen Sie https://x.test/1 im Browser.', 'My parcel is lost.'],
  ['Ihr E-Mail-Programm kann diese Nachricht leider nicht darstellen.', 'My parcel is lost.'],
  ['My parcel is *lost*.', 'My parcel is *lost*.'],
])('beside HTML, the plain part %j gives %j', async (plain, body) => {
  const part = (type, text) => `--b\nContent-Type: text/${type}; charset=utf-8\n\n${text}\n`;
  const content = `From: a@x.test\nContent-Type: multipart/alternative; boundary=b\n\n${part('plain', plain)}${part('html', '<p>My parcel is <b>lost</b>.</p>')}--b--\n`;
  expect(await statesOf('t.eml', content, BODY)).toEqual([body]);
});

test('messages that are marked as deleted are left out, with a notice', async () => {
  const marks = [
    'X-Mozilla-Status: 0001',
    'X-Mozilla-Status: 0009',
    'X-Mozilla-Status2: 00200000',
    'X-Status: AD',
    'X-Status: Delivered',
  ];
  const content = marks.map((mark, at) => `${ENVELOPE}${mark}\n${HEADERS}${at}\nX-Status: D\n\n`).join('');
  const { states, notices } = await read('t.mbox', content, BODY);
  expect([states.map(([first]) => first), notices]).toEqual([
    ['0', '4'],
    expect.stringMatching(/left out 3 messages .* deleted/),
  ]);
});

test('a folder around one file is that file, and any other is refused by what it holds', async () => {
  const folder = dirname(scratchFile('mbox', `${ENVELOPE}${HEADERS}Hi`));
  for (const name of ['table_of_contents', '.DS_Store']) writeFileSync(join(folder, name), 'x');
  const open = () => openInput(folder, { set: setWith(), ...BODY }, () => {});
  expect((await (await open()).rows.next()).value.content.state).toBe('Hi');
  writeFileSync(join(folder, 'other'), 'x');
  await expect(open()).rejects.toThrow(/a folder that holds "mbox", "other"; give one file/);
});
