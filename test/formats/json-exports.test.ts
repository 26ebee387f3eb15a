import fc from 'fast-check';
import { expect, test } from 'vitest';
import { writeJson } from '../../dist/core/json/write.js';
import { splitJson } from '../../dist/formats/json-values.js';
import { holds } from '../support/properties.js';
import { exported, read, setWith, statesOf } from './support.js';

const ITEMS = [
  { id: 7, body: 'It says "no", then ]} \\', labels: [{ name: 'bug' }] },
  { id: 8, body: 'Fine', labels: [] },
];
const BODIES = ITEMS.map(({ body }) => body);
const BODY = { columns: ['body'] };
const pretty = (value) => JSON.stringify(value, null, 2);
const [FIRST, SECOND] = ITEMS.map((item) => JSON.stringify(item));

test("the array that GitHub's command prints gives a row for each issue", async () => {
  const { states, rows } = await read('piped', exported('one-line-array.json'), BODY);
  expect(states).toEqual(JSON.parse(exported('one-line-array.json')).map(({ body }) => body));
  expect(rows.map(({ line }) => line)).toEqual([1, 2, 3]);
});

test.each([
  ['on one line', JSON.stringify(ITEMS)],
  ['indented', pretty(ITEMS)],
  ['with a BOM and CRLF', `\ufeff${pretty(ITEMS).replaceAll('\n', '\r\n')}\r\n`],
  ['with an item a line', `[${FIRST},\n${SECOND}]`],
  ['with leading commas', `[${FIRST}\n,${SECOND}\n]`],
  ['in a Markdown fence', `\`\`\`json\n${pretty(ITEMS)}\n\`\`\`\n`],
  ['in pages', `[${FIRST}][${SECOND}]`],
  ['as jq prints its items', ITEMS.map(pretty).join('\n')],
  ['in a wrapper', JSON.stringify({ total: 2, tags: ['a'], items: ITEMS, next: null })],
  ['deep in an indented wrapper', pretty({ data: { issues: { nodes: ITEMS } } })],
  ['in a wrapper, with an item a line', `{"items": [\n${FIRST},\n${SECOND}\n]}`],
])('an array %s gives its items, under any name', async (_, content) => {
  for (const name of ['t.json', 'piped']) {
    expect(await statesOf(name, content)).toEqual(ITEMS);
    expect(await statesOf(name, content, BODY)).toEqual(BODIES);
  }
});

test('items keep their ids and their spelling, and may be texts or requests', async () => {
  const { rows } = await read('t.json', '[{"id": 7, "b": 1.0, "10": 2}, "text", {"state": "s", "questions": {}}]');
  expect(rows.map(({ content }) => writeJson(content.state))).toEqual([
    '{"id": 7, "b": 1.0, "10": 2}',
    '"text"',
    '"s"',
  ]);
  expect([rows[0].id.text, rows[2].content.request.json]).toEqual(['7', '{"state": "s", "questions": {}}']);
  expect(await statesOf('piped', '["a", "b"]\n')).toEqual(['a', 'b']);
  expect(await statesOf('t.json', '{"values": [["id", "Body"], [1, "a"]]}', BODY)).toEqual(['a']);
});

test("a wrapper's array is named, and chosen among several by the column", async () => {
  const content = JSON.stringify({ users: [{ name: 'x' }], tickets: ITEMS });
  expect(await read('piped', `${content}\n${content}`, BODY)).toMatchObject({
    states: [...BODIES, ...BODIES],
    notices: expect.stringMatching(/from the array "tickets"/),
  });
  await expect(read('piped', content)).rejects.toThrow(/has the arrays "users", "tickets"; give --column/);
  expect(await statesOf('t.json', JSON.stringify({ body: 'An export', items: ITEMS }), BODY)).toEqual(BODIES);
});

test('an export with no rows gives none, and one with no array of rows is refused', async () => {
  for (const content of ['[]', '{"total": 0, "items": []}']) expect(await statesOf('piped', content)).toEqual([]);
  await expect(read('t.json', '{"body":{"0":"a","1":"b"}}', BODY)).rejects.toThrow(/orient="records"/);
  await expect(read('piped', `// An export\n${pretty(['a', 'b'])}`)).rejects.toThrow(/starts on line 2; remove/);
  await expect(read('t.json', pretty({ texts: ['a', 'b'] }))).rejects.toThrow(/no array of objects/);
});

test('JSON Lines whose rows are or hold arrays stay JSON Lines', async () => {
  const chat = [{ role: 'user' }, { role: 'agent' }];
  const lines = (...values) => values.map((value) => JSON.stringify(value)).join('\n');
  expect(await statesOf('piped', lines(chat, chat))).toEqual([chat, chat]);
  expect(await statesOf('piped', lines({ chat }, { chat }))).toEqual([{ chat }, { chat }]);
  expect(await statesOf('piped', lines({ state: chat }))).toEqual([chat]);
  expect(await statesOf('piped', FIRST, BODY)).toEqual([BODIES[0]]);
  expect(await statesOf('t.jsonl', FIRST)).toEqual([ITEMS[0]]);
  expect(await statesOf('piped', lines(chat), { format: 'jsonl' })).toEqual([chat]);
  expect(await statesOf('piped', '["a", 1]', { set: setWith({ columns: ['x', 'y'] }) })).toEqual([{ x: 'a', y: 1 }]);
  expect(await statesOf('piped', `{"id": 1,\n${SECOND}`)).toEqual([
    expect.stringMatching(/^1: invalid JSON/),
    ITEMS[1],
  ]);
});

test("a bad item costs one row, and a fault in the array's structure stops the run", async () => {
  expect(await statesOf('t.json', `[\n${FIRST},\n{"body":\noops},\n${SECOND}]`, BODY)).toEqual([
    BODIES[0],
    expect.stringMatching(/^2: invalid JSON at line 4:/),
    BODIES[1],
  ]);
  await expect(read('t.json', pretty(ITEMS).slice(0, -9))).rejects.toThrow(/ends early/);
  await expect(read('t.json', '[\n{"a": "b"c"},\n"d"]')).rejects.toThrow(/line 2: a string is not closed/);
  await expect(read('t.json', '[{"a": 1} "b"]')).rejects.toThrow(/unexpected/);
});

test("a line of an array may be over a row's limit, and an item may not", async () => {
  const items = [{ body: 'a' }, { body: 'x'.repeat(4.3e6) }, { body: 'b' }];
  expect(await statesOf('piped', JSON.stringify({ items }), BODY)).toEqual([
    'a',
    expect.stringMatching(/^2: the row is over the 4 MiB limit/),
    'b',
  ]);
});

test('texts whose first is in quotes are all read', async () => {
  const states = await statesOf('piped', exported('quoted-first-line.txt'));
  expect(states).toEqual(['Great product', 'WIN a prize', 'hello there']);
});

test('whatever JSON.stringify writes is cut into its items, wherever its chunks end', async () => {
  const items = fc.array(fc.jsonValue({ maxDepth: 3 }), { maxLength: 5 });
  await holds(
    fc.asyncProperty(items, fc.nat(2), fc.integer({ min: 1, max: 20 }), async (values, indent, size) => {
      const text = JSON.stringify({ before: 'x', list: values, after: [1] }, null, indent);
      async function* pieces() {
        for (let at = 0; at < text.length; at += size) yield text.slice(at, at + size);
      }
      const found = [];
      for await (const slice of splitJson(pieces(), true))
        if (slice.path === 'list') found.push(JSON.parse(slice.text));
      expect(found).toEqual(JSON.parse(text).list);
    }),
  );
});
