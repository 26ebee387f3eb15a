import { attempt, KevError } from '../core/errors.js';
import { parseJson } from '../core/json/parse.js';
import { jsonContent } from './json-content.js';
import { isFilled, type Line, rowTooLarge, tidied } from './lines.js';
import type { InputOptions, InputRow, Rows } from './row.js';

// The formats with one row a line: plain text and JSON Lines.

export function plainRows(lines: AsyncIterable<Line>): Rows {
  return rowsOf(lines, ({ text }) => ({ content: { state: tidied(text) } }));
}

/** With `takesText`, a line that is no JSON is plain text, as when a list of texts starts with a quotation. */
export function jsonRows(lines: AsyncIterable<Line>, options: InputOptions, takesText = false): Rows {
  return rowsOf(lines, ({ text, number }) => {
    const value = attempt(() => parseJson(text));
    if (value instanceof KevError) {
      if (takesText && !/^\s*(\{\s*"|\[\s*["[{])/.test(text)) return { content: { state: tidied(text) } };
      return { content: new KevError(value.code, value.message.replace('at line 1,', `at line ${number},`)) };
    }
    const id = value instanceof Map ? value.get('id') : undefined;
    return { id, content: attempt(() => jsonContent(value, text, options)) };
  });
}

function rowsOf(lines: AsyncIterable<Line>, read: (line: Line) => Pick<InputRow, 'id' | 'content'>): Rows {
  async function* rows(): AsyncGenerator<InputRow> {
    for await (const line of lines) {
      if (!isFilled(line)) continue;
      const cells = [String(line.number), line.text];
      yield { line: line.number, cells, ...(line.tooLong ? { content: rowTooLarge() } : read(line)) };
    }
  }
  return { header: ['line', 'input'], isTable: false, rows: rows() };
}
