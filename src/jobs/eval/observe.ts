import { createHash } from 'node:crypto';
import type { AnsweredQuestion } from '../../core/answers.js';
import { asRowFault, KevError } from '../../core/errors.js';
import type { JsonValue } from '../../core/json/value.js';
import { writeJson } from '../../core/json/write.js';
import { requestParts } from '../../core/question-set.js';
import type { InputRow } from '../../formats/row.js';
import { type Labelled, type LabelReading, readLabels, type Unusable } from '../../formats/row-labels.js';
import type { Decider } from '../../runtime/decider.js';
import { inOrder } from '../../runtime/in-order.js';
import { NO_OPTION } from './metrics.js';

/** What became of one question of one row. */
export type Finding =
  | Exclude<Unusable, { kind: 'noneOfThese' }>
  | (Labelled & { readonly kind: 'refused' })
  | (Labelled & { readonly kind: 'scored'; readonly answer: AnsweredQuestion });

export interface ObservedRow {
  readonly row: InputRow;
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
  reading: LabelReading,
): AsyncGenerator<ObservedRow, void, undefined> {
  return inOrder(rows, async (row, signal): Promise<ObservedRow> => {
    const read = readLabels(row, reading);
    if (read instanceof KevError) return { row, stateKey: '', findings: [], error: read };
    const { state } = read;
    const unusable = read.unusable.filter((finding) => finding.kind !== 'noneOfThese');
    const outside = read.unusable.filter(({ kind }) => kind === 'noneOfThese');
    const labelled = [
      ...read.labelled,
      ...outside.map(({ question }) => ({ question, label: NO_OPTION, name: undefined })),
    ];
    const observed = { row, stateKey: createHash('sha256').update(writeJson(state)).digest('base64') };
    if (labelled.length === 0) return { ...observed, findings: unusable };

    const questions = new Map(labelled.map(({ question: { id } }) => [id, read.questions.get(id) as JsonValue]));
    try {
      const { questions: answers, warnings } = await decider.decide(requestParts(state, writeJson(questions)), {
        signal,
      });
      const scored = labelled.map(
        (entry, at): Finding => ({ ...entry, kind: 'scored', answer: answers[at] as AnsweredQuestion }),
      );
      return { ...observed, findings: [...unusable, ...scored], warnings };
    } catch (error) {
      const refused = labelled.map((entry): Finding => ({ ...entry, kind: 'refused' }));
      return { ...observed, findings: [...unusable, ...refused], error: asRowFault(error) };
    }
  });
}
