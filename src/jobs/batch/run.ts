import { asRowFault, KevError } from '../../core/errors.js';
import { writeJson } from '../../core/json/write.js';
import { type QuestionSet, requestParts } from '../../core/question-set.js';
import type { Decision } from '../../core/response.js';
import type { InputRow } from '../../formats/row.js';
import type { Decider } from '../../runtime/decider.js';
import { inOrder } from '../../runtime/in-order.js';
import type { OutputFormat, RowStatus } from './formats.js';

export interface BatchRecord {
  readonly row: InputRow;
  readonly text: string;
  readonly status: RowStatus;
  readonly result: Decision | KevError;
}

/** One record for each row, in the input's order. */
export function batchRecords(
  decider: Decider,
  rows: AsyncIterable<InputRow>,
  set: QuestionSet | undefined,
  format: OutputFormat,
): AsyncGenerator<BatchRecord, void, undefined> {
  const questionsJson = writeJson(set?.questions ?? null);

  async function decide({ content }: InputRow, signal: AbortSignal): Promise<Decision | KevError> {
    if (content instanceof KevError) return content;
    const { state, request } = content;
    if (request && format.isTable && writeJson(request.questions) !== questionsJson) {
      const message =
        "the row asks other questions than the set, which the table's columns come from; write JSON Lines";
      return new KevError('invalid_request', message);
    }
    return decider.decide(request?.json ?? requestParts(state, questionsJson), { signal }).catch(asRowFault);
  }

  return inOrder(rows, async (row, signal) => {
    const result = await decide(row, signal);
    const record = { row, result, text: format.opening(row) + format.closing(result, decider.info.served_by) };
    if (result instanceof KevError) return { ...record, status: 'failed' };
    return { ...record, status: result.cut ? 'truncated' : 'answered' };
  });
}
