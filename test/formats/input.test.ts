import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitLines } from '../../dist/formats/lines.js';
import { readRecords } from '../../dist/formats/records.js';
import { holds } from '../support/properties.js';
import { read, setWith } from './support.js';

const TABLE = [
  ['id', 'text', 'plan'],
  ['1', 'Café “closed”, refund €5', 'pro'],
  ['2', 'It says "no"\non two lines; why', ''],
  ['3', 'Fine', 'free'],
];
const STATES = TABLE.slice(1).map(([id, text, plan]) => ({ id, text, plan }));
const CLEAN = stringify(TABLE);
const withDelimiter = (delimiter) => stringify(TABLE, { delimiter });

test.each([
  ['clean', CLEAN],
  ['a BOM', `\ufeff${CLEAN}`],
  ['UTF-16 with tabs', Buffer.from(`\ufeff${withDelimiter('\t')}`, 'utf16le')],
  ['Windows-1252', Buffer.from(CLEAN.replace('“', '\x93').replace('”', '\x94').replace('€', '\x80'), 'latin1')],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  ['no last line break', CLEAN.trimEnd()],
  ['semicolons', withDelimiter(';')],
  ['a sep= line', `sep=;\n${withDelimiter(';')}`],
  ['every cell quoted', stringify(TABLE, { quoted: true, quoted_empty: true })],
  ['blank rows', `\n${CLEAN.replace('pro\n', 'pro\n\n,,\n')}  \n`],
  ['a title', `Tickets of March\n\n${CLEAN}`],
  ['a padded title and a caption', `Tickets,,\nExported:,2024-03-01,\n${CLEAN}`],
  ['a title with a comma, over semicolons', `Tickets, March\n${withDelimiter(';')}`],
  ['headers in another case', CLEAN.replace('id,text,plan', 'ID, Text ,PLAN')],
  ['no-break spaces', CLEAN.replace('refund ', 'refund\u00a0')],
  ['a Markdown fence', `\`\`\`csv\n${CLEAN}\`\`\`\n`],
  ['a trailing delimiter', stringify(TABLE.map((row) => [...row, '']))],
  ['two exports joined', CLEAN.replace('3,Fine', 'id,text,plan\n3,Fine')],
])('a table with %s gives the clean rows', async (_, content) => {
  expect((await read('t.csv', content)).states).toEqual(STATES);
  expect((await read('t.txt', content, { columns: ['text'] })).states).toEqual(STATES.map(({ text }) => text));
});

test('what was assumed or skipped is said', async () => {
  const { notices } = await read('t.csv', Buffer.from('Caf\xe9 report\n,text,b\n0,x,y\n', 'latin1'));
  expect(notices).toMatch(/windows-1252.*\n.*header is on line 2.*"Café report"\ncolumn 1 has no name/);
});

test('TRUE is a boolean in a row, and a row of totals is pointed out', async () => {
  const { states, notices } = await read('t.csv', 'name,vip\nx,TRUE\ny,false\nTotal,1\n');
  expect(states.map(({ vip }) => vip)).toEqual([true, false, '1']);
  expect(notices).toMatch(/line 4 looks like a row of totals/);
});

test('a single column keeps its unquoted commas', async () => {
  const content = 'text\nHello, refund me\nHi, it broke\n';
  expect((await read('t.csv', content)).states).toEqual([{ text: 'Hello, refund me' }, { text: 'Hi, it broke' }]);
  expect((await read('t.csv', content, { columns: ['TEXT'] })).states).toEqual(['Hello, refund me', 'Hi, it broke']);
});

test('a bad row has its line, and costs no other row', async () => {
  const content =
    'id,text\n1,"two\nlines"\n2,"never closed\n3,fine\n4,"quoted"\n5,a,b\n6\n7,\n8,"Free" is 5" off\n9,"open';
  expect((await read('t.csv', content, { columns: ['text'] })).states).toEqual([
    'two\nlines',
    expect.stringMatching(/^4: a quote opens a cell/),
    'fine',
    'quoted',
    expect.stringMatching(/^7: the header has 2 cells and this row has 3/),
    expect.stringMatching(/^8: the header has 2 cells and this row has 1/),
    expect.stringMatching(/^9: "text" is empty/),
    '"Free" is 5" off',
    expect.stringMatching(/^11: a quote opens a cell/),
  ]);
});

test('a line over the limit is one bad row', async () => {
  const { states } = await read('t.txt', `first\n${'x'.repeat(5 * 2 ** 20)}\nlast\n`);
  expect(states).toEqual(['first', expect.stringMatching(/^2: the row is over the 4 MiB limit/), 'last']);
});

test.each([
  ['t.csv', 'a,b;c\nx,y;z\n', {}, /"," and ";" both split.*--delimiter/],
  ['t.csv', 'shop,north\nid,text,plan\n1,x,y\n2,x,y\n', {}, /line 1 or line 2 could be the header/],
  ['t.csv', 'Ticket,,Customer\nid,text,plan\n1,x,y\n', {}, /line 1 or line 2 could be the header/],
  ['t.csv', '1,Refund me\n2,It broke\n', {}, /line 1 looks like data/],
  ['t.csv', 'Text,TEXT\nx,y\n', { columns: ['text'] }, /two columns are named "text"/],
  ['t.csv', 'id,body\n1,y\n', { columns: ['text'] }, /no column "text"; choose from "id", "body"/],
  ['t.csv', 'text,ok,ok_label\nx,1,0\n', { labels: new Map() }, /could each hold the labels of "ok"/],
  ['t.csv', 'text,ok\nx,1\n', { labels: new Map(), columns: ['ok'] }, /"ok" holds labels/],
  ['t.csv', 'text,b\nx,1\n', { labels: new Map() }, /none of the columns "text", "b" holds labels/],
  ['t.csv', 'a,b\nx,y\n', { set: undefined }, /give --questions/],
])('%s with %j is refused by name', async (name, content, options, words) => {
  await expect(read(name, content, options)).rejects.toThrow(words);
});

test('flags settle an ambiguity', async () => {
  expect((await read('t.csv', 'a,b;c\nx,y;z\n', { delimiter: ';' })).states).toEqual([{ 'a,b': 'x,y', c: 'z' }]);
  expect((await read('t.csv', 'a,b\n2023,2024\nx,y\n', { headerLine: 2 })).states).toEqual([{ 2023: 'x', 2024: 'y' }]);
  expect((await read('t.csv', 'a,b\nx,y\n', { format: 'lines' })).states).toEqual(['a,b', 'x,y']);
});

test("a set's columns choose, order and spell the state, and name a table that has no header", async () => {
  const set = setWith({ columns: ['Body', 'id'] });
  const json = async (name, content) => JSON.stringify((await read(name, content, { set })).states);
  expect(await json('t.csv', 'ID,x,body\n1,2,hi\n')).toBe('[{"Body":"hi","id":"1"}]');
  expect(await json('t.csv', 'It broke again last night.,1\n')).toBe(
    '[{"Body":"It broke again last night.","id":"1"}]',
  );
  expect(await json('t.jsonl', '{"id":1,"body":"hi","x":2}\n["ho",2]')).toBe(
    '[{"Body":"hi","id":1},{"Body":"ho","id":2}]',
  );
});

test('label columns stay out of the state', async () => {
  for (const [name, content] of [
    ['t.csv', 'text,OK\nhi,Yes\n'],
    ['t.jsonl', '{"text":"hi","label":"Yes"}'],
  ]) {
    const { rows, states } = await read(name, content, { labels: new Map() });
    expect([states, rows[0].content.labels]).toEqual([[{ text: 'hi' }], new Map([['ok', 'Yes']])]);
  }
});

test('JSON Lines hold requests or states', async () => {
  const lines = [
    '{"state":"a","questions":{}}',
    '"b"',
    '',
    '{"id":7,"state":"c"}',
    '{"city":"Waco","state":"TX"}',
    '{"x":',
  ];
  const { rows, states } = await read('rows', lines.join('\r\n'));
  expect(states).toEqual([
    'a',
    'b',
    'c',
    { city: 'Waco', state: 'TX' },
    expect.stringMatching(/^6: invalid JSON at line 6/),
  ]);
  expect(rows.map(({ content }) => 'request' in content)).toEqual([true, false, false, false, false]);
});

test.each([',', ';'])(
  'a short table with %j under a title keeps its columns, though one row is broken',
  async (mark) => {
    const { rows } = await read(
      't.csv',
      'Tickets of May\nid|text\n1|Late\n2|Charged twice|help\n'.replaceAll('|', mark),
    );
    expect(rows.map(({ cells, content }) => [cells[1], content.message])).toEqual([
      ['Late', undefined],
      ['Charged twice', expect.stringContaining('this row has 3')],
    ]);
  },
);

test('one column stays one, though some of its texts hold a bare comma', async () => {
  const texts = ['late,again', 'Hello, refund me', 'Thanks'];
  expect((await read('t.csv', `text\n${texts.join('\n')}\n`)).rows.map(({ cells }) => cells)).toEqual(
    texts.map((text) => [text]),
  );
});

test('a file of no known kind is a table only if it looks like one', async () => {
  expect((await read('rows', 'Hello, refund me\nHi, it broke\n')).states).toEqual(['Hello, refund me', 'Hi, it broke']);
  expect((await read('rows', '[urgent] help\n{name} is wrong\n')).states).toEqual(['[urgent] help', '{name} is wrong']);
  expect(await read('rows', `Title\n${CLEAN}`)).toMatchObject({
    states: STATES,
    notices: expect.stringMatching(/read as a table/),
  });
});

test('whatever csv-stringify writes is read back, wherever its chunks end', async () => {
  const cell = fc.string({ unit: fc.constantFrom('a', ' ', '"', ',', ';', '\n', 'é') });
  const table = fc.array(
    fc.tuple(
      cell,
      cell.map((text) => `${text}x`),
      cell,
    ),
  );
  await holds(
    fc.asyncProperty(table, fc.integer({ min: 1, max: 20 }), async (rows, size) => {
      const text = stringify(rows).replaceAll('\n', '\r\n');
      async function* pieces() {
        for (let at = 0; at < text.length; at += size) yield text.slice(at, at + size);
      }
      async function* lines() {
        for await (const batch of splitLines(pieces())) yield* batch;
      }
      const found = [];
      for await (const { cells } of readRecords(lines(), ',')) found.push(cells);
      expect(found).toEqual(rows);
    }),
  );
});
