import { JsonNumber, type JsonValue } from '../../core/json/value.js';
import { writeJson } from '../../core/json/write.js';
import { asText } from '../../core/spreadsheet.js';
import { surenessOf } from '../answers.js';
import { type Asked, questionsJson, readableJson, unusedName } from '../form.js';
import type { Result } from './answering.js';
import { type Example, type Labels, labelOf, placeInFile } from './labels.js';
import type { Line, Sheet } from './sheet.js';

/** Excel reads it as UTF-8 only with a byte order mark. */
function csv(rows: readonly (readonly string[])[]): string {
  const quoted = (cell: string): string => (/[",;\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  return `\ufeff${rows.map((cells) => `${cells.map(asText).map(quoted).join(',')}\n`).join('')}`;
}

export function questionSetFile(questions: readonly Asked[]): string {
  const set = new Map<string, JsonValue>([
    ['version', new JsonNumber('1')],
    ['questions', questionsJson(questions)],
  ]);
  return `${readableJson(set)}\n`;
}

/** The file's own columns in its own order, then each question's. */
export function resultsFile(
  { columns, rows }: Sheet,
  lines: readonly Line[],
  results: readonly Result[],
  questions: readonly Asked[],
  labels: Labels,
): string {
  const hasPassages = results.some(({ answers }) => answers?.some(({ passage }) => passage !== undefined));
  const fields = ['answer', 'probability', 'label', ...(hasPassages ? ['evidence'] : [])];
  const added = [...questions.flatMap(({ name }) => fields.map((field) => `${name}.${field}`)), 'kev.error'];
  const records = rows.map(({ cells }, row) => {
    const { answers, error = '' }: Result = results[row] ?? { error: 'not answered yet' };
    const answered = questions.flatMap((question, at) => {
      const answer = answers?.[at];
      const named = (place = -1): string => question.choices[place] ?? '';
      const label = named(labelOf(labels, question, lines[row] as Line));
      const all = [named(answer?.top), answer ? surenessOf(answer).toFixed(4) : '', label, answer?.passage ?? ''];
      return all.slice(0, fields.length);
    });
    return [...columns.map((_, at) => cells[at] ?? ''), ...answered, error];
  });
  return csv([[...columns, ...added.map((name) => unusedName(name, columns))], ...records]);
}

/** A label that no command can mistake. */
export function labelJson({ type, choices }: Asked, place: number | undefined): JsonValue {
  if (place === undefined) return null;
  if (type === 'noul') return place === 0;
  return type === 'score' ? new JsonNumber(String(place)) : (choices[place] as string);
}

/**
 * For `teach` and `eval`. It is a table, unless they would misread one: a scale with levels "1" to "5", or a name that
 * must be guarded from spreadsheets. It is then whole requests, with a label in each question.
 */
export function labelsFile(examples: readonly Example[], questions: readonly Asked[]): [name: string, text: string] {
  const fitsTable = (question: Asked): boolean =>
    asText(question.name) === question.name &&
    question.choices.every((name, place) => placeInFile(asText(name).trim(), question) === place);
  if (questions.every(fitsTable)) {
    const names = questions.map(({ name }) => name);
    const records = examples.map(({ line, places }) => [
      line.text,
      ...questions.map(({ choices }, at) => choices[places[at] ?? -1] ?? ''),
    ]);
    return ['labels.csv', csv([[unusedName('text', names), ...names], ...records])];
  }
  const requests = examples.map(({ line, places }) => {
    const labelled = questions.map((question, at) => ({
      ...question,
      json: new Map(question.json).set('label', labelJson(question, places[at])),
    }));
    return `{"state": ${JSON.stringify(line.text)}, "questions": ${writeJson(questionsJson(labelled))}}\n`;
  });
  return ['labels.jsonl', requests.join('')];
}
