import { expect, test } from 'vitest';
import { exported, read, statesOf } from './support.js';

const readBook = (name, options) => read(name, exported(name), options);

// As test/fixtures/exports/make.py enters them.
const TICKETS = [
  {
    id: '1',
    text: 'Charged <twice> & "again"\nCafé 😀',
    opened: '2026-03-01',
    amount: '0.3',
    vip: true,
    twice: '2',
    ok: 'yes',
  },
  {
    id: '123456789012',
    text: 'The app crashes.',
    opened: '2026-03-02 14:30:00',
    amount: '15%',
    vip: false,
    twice: 'ab',
    ok: 'no',
  },
  { id: '00501', text: 'No parcel.', opened: '09:05', amount: '$1,234.50', vip: '', twice: '', ok: 'no' },
];

test("LibreOffice's workbook gives what its sheet shows, under the title", async () => {
  const { states, rows, notices } = await readBook('libreoffice.xlsx');
  expect(states).toEqual(TICKETS);
  expect(rows.map(({ line }) => line)).toEqual([4, 5, 7]);
  expect(notices).toMatch(/^the header is on line 3.*"Tickets of March"$/);
});

test("so does openpyxl's, whose formulas have no results", async () => {
  expect(await readBook('openpyxl.xlsx')).toMatchObject({
    states: TICKETS.map((ticket) => ({ ...ticket, twice: '' })),
    notices: expect.stringMatching(/formulas with no saved result, first in row 4/),
  });
});

test('its labels are read as a table’s are', async () => {
  const { rows } = await readBook('libreoffice.xlsx', { columns: ['text'], labels: new Map() });
  expect(rows.map(({ content }) => content.labels.get('ok'))).toEqual(['yes', 'no', 'no']);
});

test.each(['märz', '2'])('--sheet %s chooses among several, here with rich text and dates from 1904', async (sheet) => {
  expect((await readBook('xlsxwriter.xlsx', { sheet })).states).toEqual([
    { text: 'Partly bold text', opened: '2026-03-01' },
    { text: 'Two\nlines, and _x0041_', opened: '' },
  ]);
});

test("a survey's second header is no row in a workbook either", async () => {
  expect((await readBook('xlsxwriter.xlsx', { sheet: 'Survey', columns: ['Q1'] })).states).toEqual(['Charged twice.']);
});

test('a sheet is never guessed', async () => {
  await expect(readBook('xlsxwriter.xlsx')).rejects.toThrow(
    /sheets "Read me", "März", "Survey"; choose one with --sheet/,
  );
  await expect(readBook('xlsxwriter.xlsx', { sheet: 'May' })).rejects.toThrow(/no sheet "May"; choose from "Read me"/);
  await expect(readBook('openpyxl.xlsx', { sheet: 'Empty' })).rejects.toThrow(/"Empty" is empty/);
  await expect(read('t.csv', 'text\nx', { sheet: '1' })).rejects.toThrow(/leave out --sheet/);
});

/** With one field changed in the zip index's entry for a part. */
function withField(part, offset, value) {
  const bytes = exported('libreoffice.xlsx');
  bytes.writeUInt32LE(value, bytes.lastIndexOf(part) - 46 + offset);
  return bytes;
}
const [CHECKSUM, SIZE] = [16, 24];

test.each([
  ['is cut', exported('libreoffice.xlsx').subarray(0, 2000), /damaged workbook/],
  ['has a wrong checksum', withField('xl/sharedStrings.xml', CHECKSUM, 1), /fails its checksum/],
  ['hides its size', withField('xl/worksheets/sheet1.xml', SIZE, 10), /damaged workbook/],
  ['has a bomb for a sheet', withField('xl/worksheets/sheet1.xml', SIZE, 2 ** 30), /over 100 times its size/],
  ['has too much text', withField('xl/sharedStrings.xml', SIZE, 2 ** 30), /256 MiB limit for a workbook/],
  [
    'is another zip file',
    Buffer.from(exported('libreoffice.xlsx').toString('latin1').replaceAll('_rels/.rels', '_rels/.else'), 'latin1'),
    /no .xlsx workbook/,
  ],
])('a workbook that %s is refused', async (_, bytes, words) => {
  await expect(statesOf('t.xlsx', bytes)).rejects.toThrow(words);
});

test('a merged label holds for each of its rows, and a failed formula is no text', async () => {
  const { rows } = await readBook('merged.xlsx', { columns: ['text'], labels: new Map() });
  expect(rows.map(({ content }) => content.labels?.get('ok') ?? content.message)).toEqual([
    ...['yes', 'yes', 'yes', '', 'no'],
    expect.stringContaining('error #N/A'),
  ]);
});
