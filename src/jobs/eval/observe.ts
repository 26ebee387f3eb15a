import { createHash } from 'node:crypto';
import type { AnsweredQuestion } from '../../core/answers.js';
import { KevError } from '../../core/errors.js';
import type { JsonObject, JsonValue } from '../../core/json/value.js';
import { writeJson } from '../../core/json/write.js';
import { type QuestionSet, renderQuestions, requestJson } from '../../core/question-set.js';
import type { RenderedQuestion } from '../../core/request.js';
import type { Decider } from '../../runtime/decider.js';
import { inOrder } from '../../runtime/in-order.js';
import { asRowFault, attempt, type InputRow, type RowContent } from '../input/row.js';
import { readLabel } from './labels.js';

/** What became of one question of one row. */
export type Finding = { readonly question: RenderedQuestion } & (
  | { readonly kind: 'unlabelled' }
  | { readonly kind: 'badLabel'; readonly error: KevError }
  | { readonly kind: 'refused' }
  | { readonly kind: 'scored'; readonly label: number; readonly answer: AnsweredQuestion }
);

export interface ObservedRow {
  readonly line: number;
  /** Equal for rows with the same state. */
  readonly stateKey: string;
  readonly findings: readonly Finding[];
  /** Why the row could not be read, or was refused. */
  readonly error?: KevError;
  readonly warnings?: readonly string[];
}

/** Asks each row the questions that it has labels for. */
export function observeRows(
  decider: Decider,
  rows: AsyncIterable<InputRow>,
  set: QuestionSet | undefined,
): AsyncGenerator<ObservedRow, void, undefined> {
  return inOrder(rows, async ({ line, content }, signal): Promise<ObservedRow> => {
    const unreadable = (error: KevError): ObservedRow => ({ line, stateKey: '', findings: [], error });
    if (content instanceof KevError) return unreadable(content);
    const asked = attempt(() => questionsOf(content, set));
    if (asked instanceof KevError) return unreadable(asked);

    const findings: Finding[] = [];
    const labelled: { question: RenderedQuestion; label: number }[] = [];
    for (const question of asked.rendered) {
      const label = attempt(() => readLabel(labelOf(question.id, content), question));
      if (label instanceof KevError) findings.push({ question, kind: 'badLabel', error: label });
      else if (label === undefined) findings.push({ question, kind: 'unlabelled' });
      else labelled.push({ question, label });
    }
    const row = { line, stateKey: createHash('sha256').update(writeJson(content.state)).digest('base64') };
    if (labelled.length === 0) return { ...row, findings };

    const questions = new Map(labelled.map(({ question: { id } }) => [id, asked.questions.get(id) as JsonValue]));
    const json = requestJson(content.state, writeJson(questions));
    try {
      const { questions: answers, warnings } = await decider.decide(json, { signal });
      const scored = labelled.map(
        (entry, at): Finding => ({ ...entry, kind: 'scored', answer: answers[at] as AnsweredQuestion }),
      );
      return { ...row, findings: [...findings, ...scored], warnings };
    } catch (error) {
      const refused = labelled.map(({ question }): Finding => ({ question, kind: 'refused' }));
      return { ...row, findings: [...findings, ...refused], error: asRowFault(error) };
    }
  });
}

function questionsOf({ request }: RowContent, set?: QuestionSet): Pick<QuestionSet, 'questions' | 'rendered'> {
  // The input refuses a row that has neither.
  if (!request) return set as QuestionSet;
  return { rendered: renderQuestions(request.questions), questions: request.questions as JsonObject };
}

function labelOf(id: string, { request, labels }: RowContent): JsonValue | undefined {
  return request ? ((request.questions as JsonObject).get(id) as JsonObject).get('label') : labels?.get(id);
}
