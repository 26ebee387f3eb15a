import { attempt, KevError } from '../core/errors.js';
import { parseJson } from '../core/json/parse.js';
import { jsonReader } from './json-content.js';
import { isFilled, type Line, readLines, rowTooLarge, sampleLines, tidied } from './lines.js';
import type { Replay } from './replay.js';
import type { InputOptions, InputRow, Notify, Rows } from './row.js';

// The formats with one row a line: plain text and JSON Lines.

export function plainRows(lines: AsyncIterable<Line>): Rows {
  return rowsOf(lines, ({ text }) => ({ content: { state: tidied(text) } }));
}

/** With `takesText`, a line that is no JSON is plain text, as when a list of texts starts with a quotation. */
export async function jsonRows(
  pieces: Replay<string>,
  options: InputOptions,
  notify: Notify,
  takesText = false,
): Promise<Rows> {
  // Only the lines that have already come, so that a live pipe is answered at once.
  const sample = (await sampleLines(pieces, 1)).lines.map(({ text }) => attempt(() => parseJson(text)));
  const { read, ...columns } = jsonReader(
    sample.filter((value) => value instanceof Map),
    options,
    notify,
  );
  const rows = rowsOf(readLines(pieces), ({ text, number }) => {
    const value = attempt(() => parseJson(text));
    if (value instanceof KevError) {
      if (takesText && !/^\s*(\{\s*"|\[\s*["[{])/.test(text)) return { content: { state: tidied(text) } };
      return { content: new KevError(value.code, value.message.replace('at line 1,', `at line ${number},`)) };
    }
    const id = value instanceof Map ? value.get('id') : undefined;
    return { id, content: attempt(() => read(value, text)) };
  });
  return { ...rows, ...columns };
}

function rowsOf(lines: AsyncIterable<Line>, read: (line: Line) => Pick<InputRow, 'id' | 'content'>): Rows {
  async function* rows(): AsyncGenerator<InputRow> {
    for await (const line of lines) {
      if (!isFilled(line)) continue;
      const cells = [String(line.number), line.text];
      yield { line: line.number, cells, ...(line.tooLong ? { content: rowTooLarge() } : read(line)) };
    }
  }
  return { header: ['line', 'input'], isTable: false, fields: [], columns: undefined, rows: rows() };
}
