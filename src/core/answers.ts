import { JsonNumber, type JsonObject, type JsonValue } from './json/value.js';
import type { Evidence } from './options.js';
import { argmax, sum } from './probabilities.js';
import { floatText, round4 } from './python-numbers.js';
import type { RenderedQuestion } from './request.js';

/** All that an answer is worded from. */
export interface Distribution extends Pick<RenderedQuestion, 'id' | 'type' | 'keys' | 'options'> {
  readonly probabilities: readonly number[];
  /** It comes from the user's labels. */
  readonly isTaught?: boolean;
  /** A person should check it: the text was cut or unreadable, or a taught question is unsure. */
  readonly needsReview?: boolean | undefined;
  /** Only from a scan. */
  readonly evidence?: Evidence;
}

export interface AnsweredQuestion extends Distribution {
  /** Raw: at temperature 1. */
  readonly logits: readonly number[];
  /** Whether this question read only the start of the state. */
  readonly isCut: boolean;
  /** It is taught with a saved threshold, under which it is marked for review. */
  readonly hasThreshold: boolean;
  readonly warnings: readonly string[];
}

/** Question id to answer, with Kev's fields in Kev's order. */
export function answersJson(questions: readonly Distribution[]): JsonObject {
  return new Map(questions.map((question) => [question.id, answerJson(question)]));
}

export function answerJson(question: Distribution): JsonObject {
  const answer = new Map(Object.entries(answerFields(question)));
  if (question.isTaught) answer.set('taught', true);
  if (question.needsReview) answer.set('review', true);
  return question.evidence ? answer.set('evidence', evidenceJson(question.evidence)) : answer;
}

function evidenceJson(evidence: Evidence): JsonObject {
  const asJson = (value: string | number): JsonValue =>
    typeof value === 'number' ? new JsonNumber(String(value)) : value;
  return new Map(Object.entries(evidence).map(([name, value]) => [name, asJson(value)]));
}

function answerFields({ type, keys, options, probabilities }: Distribution): Record<string, JsonValue> {
  const byKey = (values: readonly JsonValue[]): JsonObject =>
    new Map(keys.map((key, index) => [key, values[index] ?? null]));
  switch (type) {
    case 'noul':
      return { type, noul: rounded(probabilities[1] as number) };
    case 'choice':
      return {
        type,
        choice: keys[argmax(probabilities)] as string,
        confidence: rounded(choiceConfidence(probabilities)),
        probabilities: byKey(probabilities.map(rounded)),
      };
    case 'score':
      return {
        type,
        score: rounded(sum(probabilities.map((probability, level) => level * probability))),
        legend: byKey(options),
        probabilities: byKey(probabilities.map(rounded)),
        confidence: rounded(scoreConfidence(probabilities)),
      };
  }
}

/** How far the top option is from a uniform guess, as a share of the way to certainty. */
function choiceConfidence(probabilities: readonly number[]): number {
  if (probabilities.length === 1) return 1;
  const uniform = 1 / probabilities.length;
  return (Math.max(...normalized(probabilities)) - uniform) / (1 - uniform);
}

/** One, less the spread around the top level as a share of a uniform guess's spread. */
function scoreConfidence(probabilities: readonly number[]): number {
  const levels = probabilities.length;
  if (levels === 1) return 1;
  const top = argmax(probabilities);
  const spread = sum(normalized(probabilities).map((share, level) => share * Math.abs(level - top)));
  const uniformSpread = sum(probabilities.map((_, level) => Math.abs(level - (levels - 1) / 2))) / levels;
  return Math.max(0, 1 - spread / uniformSpread);
}

function normalized(probabilities: readonly number[]): number[] {
  const total = sum(probabilities);
  return probabilities.map((probability) => (total === 0 ? 1 / probabilities.length : probability / total));
}

function rounded(value: number): JsonNumber {
  return new JsonNumber(floatText(round4(value)));
}
