// The rows of batch, eval and teach. CSV is held to csv-parse, and a whole file to the rows that it was made from.
import assert from 'node:assert/strict';
import { isUtf8 } from 'node:buffer';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { KevError } from '../../../dist/core/errors.js';
import { parseQuestionSet } from '../../../dist/core/question-set.js';
import { openInput } from '../../../dist/jobs/input/open-input.js';
import { mutateBytes } from '../mutate.mjs';

export const REFUSALS = ['invalid_table', 'invalid_json', 'invalid_encoding', 'invalid_option', 'limit_exceeded'];

const SET = parseQuestionSet('{"ok": {"type": "noul"}}', 'set');
const HEADER = ['id', 'text', 'note'];
const PIECES = [...'"",;\t|\\\n []{}<&é漢😀', 'Refund', 'my order', '12', 'TRUE', 'From '];
const WORDS = [...PIECES, '\r', '\r\n', '\0', '\ufeff', '```', 'sep=;\n', '\\"', 'id,text,note\n', '":'];

const objectsOf = (rows) => rows.map(([id, text, note]) => ({ id, text, note }));

/** By extension. `damage` is applied inside any container, so that its checksums hold. */
const WRITERS = {
  csv: (rows, damage, { delimiter }) => damage(stringify([HEADER, ...rows], { delimiter })),
  jsonl: (rows, damage) =>
    damage(
      objectsOf(rows)
        .map((row) => `${JSON.stringify(row)}\n`)
        .join(''),
    ),
};

export function generate(random) {
  const text = () => `a${random.some(6, () => random.pick(PIECES)).join('')}z`;
  const rows = random.some(6, (index) => [String(index), text(), text()]);
  const format = random.pick(['csv', 'csv', ...Object.keys(WRITERS)]);
  const delimiter = random.pick([...',,;\t|']);
  const isWhole = random.oneIn(5);
  const damage = (content) => (isWhole ? Buffer.from(content) : mutateBytes(random, content, WORDS));
  const bytes = WRITERS[format](rows, damage, { delimiter, random });
  if (isWhole)
    return { name: `rows.${format}`, bytes, options: { columns: ['text'] }, texts: rows.map((row) => row[1]) };
  const stated = format === 'csv' ? { format, delimiter, headerLine: 1 } : {};
  return {
    name: random.pick([`rows.${format}`, 'rows']),
    bytes,
    options: random.pick([stated, {}, { columns: ['text'] }]),
  };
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
