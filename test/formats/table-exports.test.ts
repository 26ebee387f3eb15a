import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { checkUnpackedSize } from '../../dist/formats/bytes.js';
import { encodingNamed } from '../../dist/formats/text.js';
import { exported, read, statesOf } from './support.js';

const TEXT = { columns: ['text'] };
const readExport = (name, options) => read(name, exported(name), options);

describe('surveys and trackers', () => {
  const ANSWERS = ['I was charged twice, please refund.', 'The app crashes on login.'];

  test.each([['Q1'], ['What went wrong?']])(
    "Qualtrics' three headers give no row, with --column %s",
    async (column) => {
      const { states, notices } = await readExport('three-header-rows.csv', { columns: [column] });
      expect([states, notices]).toEqual([ANSWERS, expect.stringMatching(/header goes on in .*line 3/)]);
    },
  );

  test('nor do they in whole rows, with a header fewer or a column more, or in exports that were joined', async () => {
    const lines = exported('three-header-rows.csv').toString().split(/\r?\n/);
    const answers = async (kept) => (await statesOf('t.csv', kept.join('\n'))).map(({ q1 }) => q1);
    expect(await answers(lines.toSpliced(2, 1))).toEqual(ANSWERS);
    expect(await answers(lines.map((line) => line && `${line},label`))).toEqual(ANSWERS);
    expect(await answers([...lines, ...lines])).toEqual([...ANSWERS, ...ANSWERS]);
  });

  test("SurveyMonkey's second header names the columns that the first leaves empty", async () => {
    const content = 'Respondent ID,Why?,Uses,\n,Open-Ended Response,Web,App\n11,It broke,Web,App\n';
    expect(await statesOf('t.csv', content)).toEqual([
      { 'respondent id': '11', 'why?': 'It broke', uses: 'Web', 'uses: app': 'App' },
    ]);
  });

  test("a first row that holds its columns' names as values is a row", async () => {
    expect(await statesOf('t.csv', 'text,spam,urgent\nWin,spam,urgent\nHi,0,0\n', TEXT)).toEqual(['Win', 'Hi']);
  });

  test('a row of units is skipped, and a row with only a text is not', async () => {
    const rows = 'x,1\ny,2.5\n';
    expect((await read('t.csv', `text,cost\n,EUR\n${rows}`)).notices).toMatch(/line 2 holds only the units/);
    expect(await statesOf('t.csv', `text,cost\n,EUR\n${rows}`, TEXT)).toEqual(['x', 'y']);
    expect(await statesOf('t.csv', `text,cost\nhi,\n${rows}`, TEXT)).toEqual(['hi', 'x', 'y']);
  });

  test("a repeated column's filled cells make a list", async () => {
    expect((await readExport('repeated-columns.csv', { columns: ['Description', 'Comment'] })).states).toEqual([
      {
        Description: 'I was charged twice, please refund.\n\n{code}x{code}',
        Comment: ['01/Mar/26 9:00 AM;u1;Any news?', '02/Mar/26 9:00 AM;u2;Refunded'],
      },
      { Description: 'The app crashes on login.', Comment: [] },
      { Description: 'My parcel has not arrived.', Comment: ['01/Mar/26 9:00 AM;u1;Still waiting'] },
    ]);
    expect((await readExport('repeated-columns.csv')).states.map(({ labels }) => labels)).toEqual([
      ['a', 'b'],
      [],
      ['a'],
    ]);
    expect((await readExport('repeated-columns.csv', { columns: ['Labels'] })).states[1]).toMatch(/"Labels" is empty/);
    await expect(read('t.csv', 'text,ok,ok\nx,1,0\n', { labels: new Map() })).rejects.toThrow(/two columns/);
  });
});

describe('exports that were joined', () => {
  const FIRST = 'id,text,team\n1,Late,delivery\n';

  test('may order their columns otherwise, and keep their byte order marks', async () => {
    const { rows } = await read('t.csv', `${FIRST}\ufeff"Text",team,id\nCharged,billing,2\n${FIRST}`, TEXT);
    expect(rows.map(({ cells }) => cells.join())).toEqual(['1,Late,delivery', '2,Charged,billing', '1,Late,delivery']);
  });

  test.each(['id,body,team', 'id,plan,text,team', 'text,team', 'id,text', 'message,queue,id', '"text";"id";"team"'])(
    'are refused at the header %s',
    async (header) => {
      await expect(read('t.csv', `${FIRST}${FIRST.slice(13).repeat(300)}${header}\n`, TEXT)).rejects.toThrow(
        /line 303 is another header/,
      );
    },
  );
});

test("a spreadsheet's error in the text is a bad row", async () => {
  expect(await statesOf('t.csv', 'text,b\n#NAME?,1\n#1 fan,#REF!\n', TEXT)).toEqual([
    expect.stringMatching(/^2: .*error #NAME\?/),
    '#1 fan',
  ]);
});

describe('backslashes', () => {
  test("MySQL's escapes are named, not guessed at", async () => {
    await expect(readExport('backslash-escapes.csv', TEXT)).rejects.toThrow(/from line 2: backslashes .* MySQL/);
    expect(await statesOf('t.csv', 'id,text\n1,Hello\\, you\n', TEXT)).toEqual([
      expect.stringMatching(/^2: backslashes/),
    ]);
  });

  test('in an ordinary table they stay', async () => {
    const content =
      'id,text\n1,"C:\\new\\"\n2,C:\\temp\\\n3,"{""a"": ""\\""b\\""""}"\n4,"curl \\\n-v"\n5,"Free" C:\\n\n';
    expect(await read('t.csv', content, TEXT)).toMatchObject({
      states: ['C:\\new\\', 'C:\\temp\\', '{"a": "\\"b\\""}', 'curl \\\n-v', '"Free" C:\\n'],
      notices: '',
    });
  });
});

describe('huge cells', () => {
  const LONG = 'x'.repeat(4.3e6);

  test.each([
    ['of too many lines', 'a,b\n'.repeat(20_001), /^2: the row is over the limit of 20,000 lines/],
    ['of too many bytes', `${'x'.repeat(1e6)}\n`.repeat(5), /^2: the row is over the 4 MiB limit/],
    ['that opens on too long a line', `${LONG}\na,b\nc`, /^2: the row is over the 4 MiB limit/],
    ['that closes on one', `a\na,b\n${LONG}`, /^2: the row is over the 4 MiB limit/],
  ])('a closed cell %s is one bad row', async (_, cell, error) => {
    expect(await statesOf('t.csv', `id,text\n1,"${cell}"\n2,last\n`, TEXT)).toEqual([
      expect.stringMatching(error),
      'last',
    ]);
  });

  test('a quote that never closes still costs one row', async () => {
    const states = await statesOf('t.csv', `id,text\n1,"open\n${'2,x\n'.repeat(20_001)}`, TEXT);
    expect([states[0], states.length]).toEqual([expect.stringMatching(/^2: a quote opens a cell/), 20_002]);
  });

  test("a long first cell's lines are not taken for the table", async () => {
    const log = 'a,b,c,d\n'.repeat(300).trim();
    expect(await statesOf('t.csv', `id,text\n1,"${log}"\n`)).toEqual([{ id: '1', text: log }]);
  });
});

describe('code pages', () => {
  // The bytes are from Python's codecs.
  const table = (hex) => Buffer.concat([Buffer.from('id,text\n1,'), Buffer.from(hex, 'hex')]);

  test.each([undefined, 'windows-1251'])('Windows-1251 is read with --encoding %s', async (encoding) => {
    const { states, notices } = await readExport('windows-1251.csv', { ...TEXT, encoding });
    expect(states).toEqual(['С меня дважды списали деньги.', 'Приложение падает при входе.']);
    expect(notices).toMatch(encoding ? /^$/ : /read as windows-1251; --encoding names another/);
  });

  test('UTF-16 that has no mark and no Latin letter is refused, and read when it is named', async () => {
    const bytes = Buffer.from('Посылка', 'utf16le');
    await expect(read('t.txt', bytes)).rejects.toThrow(/--encoding utf-16le/);
    expect(await statesOf('t.txt', bytes, { encoding: 'utf-16le' })).toEqual(['Посылка']);
  });

  test.each([
    ['cp932', '返金してください', '2295d48be082b582c482ad82be82b382a222'],
    ['GBK', '请给我退款', '22c7ebb8f8ced2cdcbbfee22'],
    ['windows-1253', 'Θέλω επιστροφή', '22c8ddebf920e5f0e9f3f4f1eff6de22'],
    ['cp1250', 'Nie działa, proszę o pieniądze', '224e696520647a6961b3612c2070726f737aea206f207069656e69b9647a6522'],
    ['windows-1254', 'Kargo ulaşmadı', '224b6172676f20756c61fe6d6164fd22'],
    ['mac_roman', 'Don’t, it’s the café', '22446f6ed5742c206974d57320746865206361668e22'],
  ])('--encoding %s is known', async (label, text, hex) => {
    expect(await statesOf('t.csv', table(hex), { ...TEXT, encoding: encodingNamed(label) })).toEqual([text]);
  });

  test('Western text needs no flag', async () => {
    const texts = ['¿Él pagó? Ação, créée à 5 m³', 'Die Größe stimmt nicht, ich möchte mein Geld zurück'];
    for (const text of texts)
      expect(await statesOf('t.csv', Buffer.from(`id;text\n1;${text}`, 'latin1'), TEXT)).toEqual([text]);
  });

  test('a wrong --encoding is refused, and a byte order mark overrides it', async () => {
    expect(() => encodingNamed('klingon')).toThrow(/"klingon" is not known/);
    await expect(read('t.csv', table('e9'), { encoding: 'utf-8' })).rejects.toThrow(/not valid utf-8/);
    expect(await statesOf('t.csv', '\ufeffid,text\n1,é', { ...TEXT, encoding: 'windows-1251' })).toEqual(['é']);
  });
});

describe('gzip', () => {
  test.each(['repeated-columns.csv', 'one-line-array.json', 'python.mbox', 'libreoffice.xlsx'])(
    'of %s gives the same rows',
    async (name) => {
      const { rows } = await readExport(name);
      expect(rows.length).toBeGreaterThan(2);
      for (const packed of [`${name}.gz`, 'piped'])
        expect((await read(packed, gzipSync(exported(name)))).rows).toEqual(rows);
    },
  );

  test('that is cut is refused', async () => {
    await expect(read('t.csv.gz', gzipSync('id,text\n1,x\n').subarray(0, -6))).rejects.toThrow(/gzip, but cut/);
  });

  test('may unpack to 256 MiB, or to 100 times its size', () => {
    expect(() => checkUnpackedSize('', 1, 2 ** 28)).not.toThrow();
    expect(() => checkUnpackedSize('', 1e8, 1e10)).not.toThrow();
    expect(() => checkUnpackedSize('', 1e8, 1e10 + 1)).toThrow(/256 MiB and over 100 times/);
  });
});

test.each([
  ['a tar archive', `${'rows.csv'.padEnd(257, '\0')}ustar\0`],
  ['a web page', '<!DOCTYPE html>\n<table>'],
  ['password-protected', '\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1'],
  ['a picture', '\x89PNG\r\n\x1a\n'],
  ['Parquet', 'PAR1\x15\x04'],
])('%s is refused by name', async (words, content) => {
  await expect(read('t.xls', Buffer.from(content, 'latin1'))).rejects.toThrow(words);
});
