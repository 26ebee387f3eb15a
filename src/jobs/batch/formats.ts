import { type AnsweredQuestion, answerJson } from '../../core/answers.js';
import { KevError } from '../../core/errors.js';
import type { JsonNumber, JsonObject } from '../../core/json/value.js';
import { writeJson } from '../../core/json/write.js';
import { labelText, TAGS, tagsText } from '../../core/labels.js';
import { argmax } from '../../core/probabilities.js';
import { floatText, round4 } from '../../core/python-numbers.js';
import type { QuestionSet } from '../../core/question-set.js';
import type { QuestionType, RenderedQuestion } from '../../core/request.js';
import { type Decision, resultJson } from '../../core/response.js';
import type { InputRow } from '../../formats/row.js';
import { tableLine } from '../../formats/table-line.js';

export type RowStatus = 'answered' | 'truncated' | 'failed';

/** How results are written, and recognised again by `--resume`. */
export interface OutputFormat {
  /** What comes before the first record. */
  readonly preamble: string;
  /** In a table, columns are fixed and a quoted cell may hold line breaks. */
  readonly isTable: boolean;
  /** How the row's record starts, whatever its result. */
  opening(row: InputRow): string;
  /** The rest of a record, with its line break. */
  closing(result: Decision | KevError, servedBy: Readonly<Record<string, string>>): string;
  statusOf(closing: string): RowStatus;
}

/** With `hasTags`, a record also lists the tags that apply. */
export function jsonLinesFormat(hasTags = false): OutputFormat {
  return {
    preamble: '',
    isTable: false,
    opening: ({ line, id }) => `{"line": ${line}, ${id === undefined ? '' : `"id": ${writeJson(id)}, `}`,
    closing(result, servedBy) {
      const fields = result instanceof KevError ? errorJson(result) : resultJson(result, servedBy);
      if (hasTags && !(result instanceof KevError)) fields.set(TAGS, tagsOf(result));
      return `${writeJson(fields).slice(1)}\n`;
    },
    statusOf(closing) {
      if (closing.startsWith('"error"')) return 'failed';
      return closing.includes('}, "truncated": true') ? 'truncated' : 'answered';
    },
  };
}

function errorJson({ code, message }: KevError): JsonObject {
  return new Map([['error', new Map(Object.entries({ code, message }))]]);
}

/** Beside the top option and its probability, these fields of the JSON answer get a column. */
const ANSWER_FIELDS: Record<QuestionType, readonly string[]> = {
  noul: ['noul'],
  choice: ['confidence'],
  score: ['score', 'confidence'],
};

export interface TableOptions {
  readonly header: readonly string[];
  readonly set: Pick<QuestionSet, 'rendered' | 'tags'>;
  /** Long states are scanned, so each question gets an `evidence` column. */
  readonly hasEvidence: boolean;
  readonly delimiter: string;
  /** Excel reads a file as UTF-8 only with a byte order mark. */
  readonly hasMark: boolean;
  /** The header line of an unfinished table of version 1, which goes on as it began: with fewer columns, and indexes. */
  readonly version1Header?: string | undefined;
}

interface AnswerColumn {
  readonly name: string;
  cell(decision: Decision): string;
  /** For a row that failed. */
  failed?(error: KevError): string;
}

/** The input's columns, less any earlier answers of the same names, then each question's, then the row's own. */
export function tableFormat(options: TableOptions): OutputFormat {
  const { header, set, delimiter, hasMark, version1Header } = options;
  const all: AnswerColumn[] = [
    ...(set.tags ? tagColumns() : []),
    ...set.rendered.flatMap((question, at) => questionColumns(question, at, options)),
    { name: 'kev.warnings', cell: ({ warnings }) => warnings.join(' | ') },
    { name: 'kev.truncated', cell: ({ cut }) => mark(cut) },
    { name: 'kev.error', cell: () => '', failed: ({ code, message }) => `${code}: ${message}` },
  ];
  const added = all.filter(({ name }) => version1Header?.includes(name.replaceAll('"', '""')) ?? true);
  const names = added.map(({ name }) => name);
  const kept = (cells: readonly string[]): string[] =>
    cells.filter((_, place) => !names.includes(header[place] as string));
  const join = (cells: readonly string[]): string => tableLine(cells, delimiter);
  return {
    preamble: `${hasMark ? '\ufeff' : ''}${join([...kept(header), ...names])}\n`,
    isTable: true,
    opening: ({ cells }) => join([...kept(cells), '']),
    closing: (result) =>
      `${join(added.map(({ cell, failed }) => (result instanceof KevError ? (failed?.(result) ?? '') : cell(result))))}\n`,
    statusOf(closing) {
      if (!closing.endsWith(`${delimiter}\n`)) return 'failed';
      return closing.endsWith(`true${delimiter}\n`) ? 'truncated' : 'answered';
    },
  };
}

function questionColumns(
  { id, type }: RenderedQuestion,
  at: number,
  { set, hasEvidence, version1Header }: TableOptions,
): AnswerColumn[] {
  const column = (field: string, cell: (answer: AnsweredQuestion) => string): AnswerColumn => ({
    name: `${id}.${field}`,
    cell: ({ questions }) => cell(questions[at] as AnsweredQuestion),
  });
  const numbers = ANSWER_FIELDS[type].map((field) =>
    column(field, (answer) => (answerJson(answer).get(field) as JsonNumber).text),
  );
  const evidence = hasEvidence ? [column('evidence', (answer) => answer.evidence?.text ?? '')] : [];
  if (set.tags) return [...numbers, ...evidence];
  const nameOf = (answer: AnsweredQuestion, top: number): string =>
    version1Header ? (answer.keys[top] as string) : labelText(answer, top);
  return [
    column('answer', (answer) => nameOf(answer, argmax(answer.probabilities))),
    column('probability', (answer) => leastProbability([answer])),
    ...numbers,
    { ...column('review', ({ needsReview }) => mark(needsReview)), failed: () => 'true' },
    ...evidence,
  ];
}

/** The list is only as sure as its least sure tag. */
function tagColumns(): AnswerColumn[] {
  return [
    { name: `${TAGS}.answer`, cell: (decision) => tagsText(tagsOf(decision)) },
    { name: `${TAGS}.probability`, cell: ({ questions }) => leastProbability(questions) },
    {
      name: `${TAGS}.review`,
      cell: ({ questions }) => mark(questions.some(({ needsReview }) => needsReview)),
      failed: () => 'true',
    },
  ];
}

function tagsOf({ questions }: Decision): string[] {
  return questions.filter(({ probabilities }) => argmax(probabilities) === 1).map(({ id }) => id);
}

function leastProbability(answers: readonly AnsweredQuestion[]): string {
  return floatText(round4(Math.min(...answers.map(({ probabilities }) => Math.max(...probabilities)))));
}

function mark(isSet: unknown): string {
  return isSet ? 'true' : '';
}
