import { answersJson, type Distribution } from '../../core/answers.js';
import type { JsonNumber, JsonObject, JsonValue } from '../../core/json/value.js';
import { round4 } from '../../core/python-numbers.js';
import type { Decision } from '../../core/response.js';

// The parts of an answer that protocols lay out in their own ways. Each is rounded as System One rounds it.

export function answerOf(question: Distribution): JsonObject {
  return answersJson([question]).get(question.id) as JsonObject;
}

/** The chosen option, the probability of yes, or the expected score. */
export function headlineOf(question: Distribution): JsonValue {
  return answerOf(question).get(question.type) as JsonValue;
}

/** A yes/no answer has none of its own, so it gets that of a choice between its two options. */
export function confidenceOf(question: Distribution): number {
  const answer = answerOf(question.type === 'noul' ? { ...question, type: 'choice' } : question);
  return Number((answer.get('confidence') as JsonNumber).text);
}

export function probabilitiesOf({ probabilities }: Distribution): number[] {
  return probabilities.map(round4);
}

/** The places of the rows whose state was cut, if any was. */
export function cutRows(outcomes: readonly object[]): number[] | undefined {
  const rows = outcomes.flatMap((outcome, index) => ((outcome as Partial<Decision>).cut ? [index] : []));
  return rows.length > 0 ? rows : undefined;
}
