// The rows of batch, eval and teach. CSV is held to csv-parse, and a whole file to the rows that it was made from.
import assert from 'node:assert/strict';
import { isUtf8 } from 'node:buffer';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { KevError } from '../../../dist/core/errors.js';
import { parseQuestionSet } from '../../../dist/core/question-set.js';
import { openInput } from '../../../dist/formats/open-input.js';
import { EDGES, mutateBytes } from '../mutate.mjs';
import { unzip, zip } from '../zip.mjs';

export const REFUSALS = ['invalid_table', 'invalid_json', 'invalid_encoding', 'invalid_option', 'limit_exceeded'];

const SET = parseQuestionSet('{"ok": {"type": "noul"}}', 'set');
const HEADER = ['id', 'text', 'note'];
const TEXT = { columns: ['text'] };
const PIECES = [...'"",;\t|\\\n []{}<&é漢😀', 'Refund', 'my order', '12', 'TRUE', 'From '];
const WORDS = [...PIECES, '\r', '\r\n', '\0', '\ufeff', '```', 'sep=;\n', '\\"', 'id,text,note\n', '":'];
const XML_VALUES = [
  ...EDGES,
  '',
  'NaN',
  '1e999',
  'XFD1048576',
  'ZZZZZZZ1',
  's',
  'b',
  'd',
  'yyyy[h]:ss.000',
  '0%;;[',
  '..',
];

const EXPORTS = new URL('../../fixtures/exports/', import.meta.url);
const exported = (pattern) =>
  readdirSync(EXPORTS)
    .filter((name) => pattern.test(name))
    .map((name) => ({ name, bytes: readFileSync(new URL(name, EXPORTS)) }));
const TEXT_EXPORTS = exported(/\.(csv|json|mbox|txt)$/);
const WORKBOOKS = await Promise.all(exported(/\.xlsx$/).map(({ bytes }) => unzip(bytes)));

/** Rows in one of the text formats. A whole file comes with the texts that it must give. */
function written(random) {
  const cell = () => `a${random.some(6, () => random.pick(PIECES)).join('')}z`;
  const rows = random.some(6, (index) => ({ id: String(index), text: cell(), note: cell() }));
  const delimiter = random.pick([...',,;\t|']);
  const csv = ['rows.csv', stringify(rows, { delimiter, header: true }), { format: 'csv', delimiter, headerLine: 1 }];
  const [name, content, stated = {}] = random.pick([
    csv,
    csv,
    ['rows.jsonl', rows.map((row) => `${JSON.stringify(row)}\n`).join('')],
    ['rows.json', JSON.stringify(random.pick([rows, { count: 1, items: rows }]), null, random.pick([0, 2]))],
  ]);
  if (random.oneIn(5)) return { name, bytes: Buffer.from(content), options: TEXT, texts: rows.map(({ text }) => text) };
  const options = random.pick([stated, stated, {}, TEXT]);
  return { name: random.pick([name, 'rows']), bytes: mutateBytes(random, content, WORDS), options };
}

function textExport(random) {
  const { name, bytes } = random.pick(TEXT_EXPORTS);
  return { name: random.pick([name, 'rows']), bytes: mutateBytes(random, bytes, WORDS), options: {} };
}

/** The damage is in a part's XML, so that the archive's checksums hold. */
function workbook(random) {
  const parts = random.pick(WORKBOOKS);
  const [part, xml] = random.pick(parts.filter(([name]) => /sheet|workbook|styles|Strings/.test(name)));
  const text = String(xml);
  const { index, 0: value } = random.pick([...text.matchAll(/(?<==")[^"]*|(?<=>)[^<]+/g)]);
  const edited = text.slice(0, index) + random.pick(XML_VALUES) + text.slice(index + value.length);
  const damaged = random.oneIn(3) ? mutateBytes(random, xml, WORDS) : Buffer.from(edited);
  const bytes = zip(parts.map(([name, original]) => [name, name === part ? damaged : original]));
  return { name: 'rows.xlsx', bytes, options: { sheet: random.pick([undefined, '1', '2']) } };
}

export function generate(random) {
  const input = random.pick([written, written, written, textExport, workbook])(random);
  if (!random.oneIn(10)) return input;
  const [name, bytes] = [`${input.name}.gz`, gzipSync(input.bytes)];
  return random.oneIn(2) ? { ...input, name, bytes } : { name, bytes: mutateBytes(random, bytes), options: {} };
}

/** Undefined unless it is a plain table by RFC 4180, since ours also reads what that forbids. */
function strictCells(bytes, { delimiter }) {
  if (!delimiter || !isUtf8(bytes) || bytes.includes(0)) return undefined;
  try {
    const [header, ...rows] = parse(String(bytes).replace(/\r\n?/g, '\n'), { delimiter, record_delimiter: '\n' });
    return String(header) === String(HEADER) ? rows.filter((cells) => cells.join('').trim()) : undefined;
  } catch {
    return undefined;
  }
}

async function read(path, options) {
  const [rows, notices] = [[], []];
  const input = await openInput(path, { set: SET, ...options }, (notice) => notices.push(notice));
  try {
    for await (const row of input.rows) rows.push(row);
  } finally {
    input.close();
  }
  return { rows, notices };
}

export async function check({ name, bytes, options, texts }, folder) {
  const path = join(folder, name);
  writeFileSync(path, bytes);
  const cells = strictCells(bytes, options);
  const { rows, notices } = await read(path, options).catch((error) => {
    assert.ok(!texts && !cells, error.stack);
    throw error;
  });
  for (const { content } of rows) {
    if (content instanceof KevError) assert.notEqual(content.code, 'internal', content.message);
    else assert.notEqual(content.state, undefined);
  }
  const [states, found] = [rows.map(({ content }) => content.state ?? content.message), rows.map((row) => row.cells)];
  if (texts) assert.deepEqual(states, texts);
  if (cells && notices.length === 0) assert.deepEqual(found, cells);
}
