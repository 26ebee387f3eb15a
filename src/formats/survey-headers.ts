import { folded } from '../core/names.js';
import type { TableRecord } from './records.js';

// Survey tools put more of the header under the columns' names.

const QUALTRICS_COLUMNS = /^(StartDate|EndDate|RecordedDate|ResponseId|Progress|Finished)$/i;

const squeezed = (cell: string): string => folded(cell).replaceAll(' ', '');

/** The records under `header` that belong to it. */
export function surveyHeaders(header: TableRecord, records: readonly TableRecord[]): TableRecord[] {
  const at = records.indexOf(header);
  const [second, third] = records.slice(at + 1, at + 3);
  if (!second || isImportIds(header)) return [];
  if (isImportIds(second)) return [second];
  if (third && isImportIds(third)) return [second, third];
  return isWording(header, second) || isAnswerKinds(header, second) ? [second] : [];
}

/** A question with several answers is named once, over the first. The others get their names from the row below. */
export function surveyNames(header: TableRecord, [second]: readonly TableRecord[]): readonly string[] {
  if (!second || !isAnswerKinds(header, second)) return header.cells;
  let question = '';
  return Array.from({ length: Math.max(header.cells.length, second.cells.length) }, (_, place) => {
    const [name = '', answer = ''] = [header.cells[place], second.cells[place]];
    question = name || question;
    return name || !answer ? name : `${question}: ${answer}`;
  });
}

/** Qualtrics' third row. */
function isImportIds({ cells }: TableRecord): boolean {
  return cells.some((cell) => /^\{["']ImportId["']:/.test(cell));
}

/** Qualtrics' second row words each name for people: "Start Date" under StartDate. Its workbooks have no third. */
function isWording({ cells: names }: TableRecord, { cells }: TableRecord): boolean {
  if (names[0] === 'V1' && cells[0] === 'ResponseID') return true;
  const echoes = (name: string, place: number): boolean => squeezed(name) === squeezed(cells[place] ?? '');
  return names.some((name, place) => QUALTRICS_COLUMNS.test(name) && echoes(name, place)) && !names.every(echoes);
}

/** SurveyMonkey's second row is empty under the respondent's columns, and says what kind each answer is. */
function isAnswerKinds({ cells: [first = ''] }: TableRecord, { cells }: TableRecord): boolean {
  return cells[0] === '' && (/^respondent[ _]?id$/i.test(first) || cells.includes('Open-Ended Response'));
}
