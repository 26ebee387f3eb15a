import { answerJson, type Distribution } from '../../core/answers.js';
import type { JsonNumber, JsonValue } from '../../core/json/value.js';
import { writeJson } from '../../core/json/write.js';
import { round4 } from '../../core/python-numbers.js';
import type { Decision } from '../../core/response.js';
import { warningsOf } from '../../core/warnings.js';

// The parts of an answer that protocols lay out in their own ways. Each is rounded as System One rounds it.

/** The chosen option, the probability of yes, or the expected score. */
export function headlineOf(question: Distribution): JsonValue {
  return answerJson(question).get(question.type) as JsonValue;
}

/** A yes/no answer has none of its own, so it gets that of a choice between its two options. */
export function confidenceOf(question: Distribution): number {
  const answer = answerJson(question.type === 'noul' ? { ...question, type: 'choice' } : question);
  return Number((answer.get('confidence') as JsonNumber).text);
}

export function probabilitiesOf({ probabilities }: Distribution): number[] {
  return probabilities.map(round4);
}

/** The places of the rows whose state was cut, if any was. */
export function cutRows(outcomes: readonly object[]): number[] | undefined {
  return rowsWith(outcomes, ({ cut }) => cut);
}

/** The places of the rows with an answer that a person should check, if any has one. */
export function reviewRows(outcomes: readonly object[]): number[] | undefined {
  return rowsWith(outcomes, ({ questions }) => questions?.some((each) => each.needsReview));
}

function rowsWith(outcomes: readonly object[], has: (decision: Partial<Decision>) => unknown): number[] | undefined {
  const rows = outcomes.flatMap((outcome, index) => (has(outcome) ? [index] : []));
  return rows.length > 0 ? rows : undefined;
}

const HEADER_CHARACTERS = 2000;

/** The bodies say the same, but many clients show only the fields that their protocol defines. */
export function markHeaders(outcomes: readonly object[]): Record<string, string> {
  const decisions = outcomes as readonly Partial<Decision>[];
  const [cut, review] = [cutRows(outcomes), reviewRows(outcomes)];
  const taught = decisions.flatMap(({ questions = [] }) =>
    questions.flatMap(({ id, isTaught }) => (isTaught ? [id] : [])),
  );
  const warnings = warningsOf(decisions);
  return {
    ...(cut && { 'x-kev-truncated-rows': cut.join(',') }),
    ...(review && { 'x-kev-review-rows': review.join(',') }),
    ...(taught.length > 0 && { 'x-kev-taught': headerList(taught) }),
    ...(warnings.length > 0 && { 'x-kev-warnings': headerList(warnings) }),
  };
}

/** JSON in printable ASCII. Where it would grow too long for a header, it ends with "…". */
function headerList(texts: readonly string[]): string {
  const kept: string[] = [];
  for (const text of new Set(texts)) {
    if (writeJson([...kept, text]).length > HEADER_CHARACTERS) return writeJson([...kept, '…']);
    kept.push(text);
  }
  return writeJson(kept);
}
