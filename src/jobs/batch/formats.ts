import { type AnsweredQuestion, answerJson } from '../../core/answers.js';
import { KevError } from '../../core/errors.js';
import { JsonNumber, type JsonObject, type JsonValue } from '../../core/json/value.js';
import { writeJson } from '../../core/json/write.js';
import { argmax } from '../../core/probabilities.js';
import { floatText, round4 } from '../../core/python-numbers.js';
import type { QuestionType, RenderedQuestion } from '../../core/request.js';
import { type Decision, resultJson } from '../../core/response.js';
import { quote } from '../../core/wording.js';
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

export const JSON_LINES: OutputFormat = {
  preamble: '',
  isTable: false,
  opening: ({ line, id }) => `{"line": ${line}, ${id === undefined ? '' : `"id": ${writeJson(id)}, `}`,
  closing(result, servedBy) {
    const fields = result instanceof KevError ? errorJson(result) : resultJson(result, servedBy);
    return `${writeJson(fields).slice(1)}\n`;
  },
  statusOf(closing) {
    if (closing.startsWith('"error"')) return 'failed';
    return closing.includes('}, "truncated": true') ? 'truncated' : 'answered';
  },
};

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
  readonly questions: readonly RenderedQuestion[];
  /** The questions with a saved threshold, which get a `review` column. */
  readonly reviewed: readonly RenderedQuestion[];
  /** Long states are scanned, so each question gets an `evidence` column. */
  readonly hasEvidence: boolean;
  readonly delimiter: string;
  /** Excel reads a file as UTF-8 only with a byte order mark. */
  readonly hasMark: boolean;
}

/** The input's columns, then each question's, then `kev.truncated` and `kev.error`. */
export function tableFormat(options: TableOptions): OutputFormat {
  const { header, questions, reviewed, hasEvidence, delimiter, hasMark } = options;
  const answerColumns = questions.flatMap((question) =>
    [
      'answer',
      'probability',
      ...ANSWER_FIELDS[question.type],
      ...(reviewed.includes(question) ? ['review'] : []),
      ...(hasEvidence ? ['evidence'] : []),
    ].map((field) => `${question.id}.${field}`),
  );
  const added = [...answerColumns, 'kev.truncated', 'kev.error'];
  const taken = added.find((name) => header.includes(name));
  if (taken) throw new KevError('invalid_table', `the input already has a column ${quote(taken)}; remove or rename it`);
  const join = (cells: readonly string[]): string => tableLine(cells, delimiter);
  return {
    preamble: `${hasMark ? '\ufeff' : ''}${join([...header, ...added])}\n`,
    isTable: true,
    opening: ({ cells }) => join([...cells, '']),
    closing(result) {
      const cells =
        result instanceof KevError
          ? [
              ...answerColumns.map((name) => (name.endsWith('.review') ? 'true' : '')),
              '',
              `${result.code}: ${result.message}`,
            ]
          : [
              ...result.questions.flatMap((question) => answerCells(question, hasEvidence)),
              result.cut ? 'true' : '',
              '',
            ];
      return `${join(cells)}\n`;
    },
    statusOf(closing) {
      if (!closing.endsWith(`${delimiter}\n`)) return 'failed';
      return closing.endsWith(`true${delimiter}\n`) ? 'truncated' : 'answered';
    },
  };
}

function answerCells(question: AnsweredQuestion, hasEvidence: boolean): string[] {
  const { type, keys, probabilities, needsReview, hasThreshold, evidence } = question;
  const answer = answerJson(question);
  const top = argmax(probabilities);
  const textOf = (value: JsonValue | undefined): string => (value instanceof JsonNumber ? value.text : '');
  const fields = ANSWER_FIELDS[type].map((field) => textOf(answer.get(field)));
  return [
    keys[top] as string,
    floatText(round4(probabilities[top] as number)),
    ...fields,
    ...(hasThreshold ? [needsReview ? 'true' : ''] : []),
    ...(hasEvidence ? [evidence?.text ?? ''] : []),
  ];
}
