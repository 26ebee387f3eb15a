import { KevError } from '../core/errors.js';
import { parseJson } from '../core/json/parse.js';
import { stringifyRequest } from '../core/json/stringify.js';
import type { JsonObject, JsonValue } from '../core/json/value.js';
import { NONE_OF_THESE, type OptionLabel, PICKED } from '../core/labelling.js';
import { readLabel } from '../core/labels.js';
import { type QuestionSet, renderQuestions } from '../core/question-set.js';
import type { RenderedQuestion } from '../core/request.js';
import { listed, quote } from '../core/wording.js';
import type { LabelChanges, LabelledText } from '../labelling/label-book.js';
import type { Example, Label, Questions } from './types.js';

// Between the library's plain questions, states and labels, and what teaching works on.

const asJson = (value: object): JsonObject => parseJson(stringifyRequest(value)) as JsonObject;

export function setOf(questions: Questions): QuestionSet {
  const written = asJson({ questions }).get('questions') ?? null;
  return { rendered: renderQuestions(written), questions: written as JsonObject };
}

export function stateOf(state: unknown): JsonValue {
  return typeof state === 'string' ? state : (asJson({ state }).get('state') ?? null);
}

export function readExample(example: Example, set: QuestionSet): LabelledText {
  if (example?.state === undefined || typeof example.labels !== 'object') {
    const message = 'the state or the labels are missing; give { state, labels: { question: label } }';
    throw new KevError('invalid_request', message);
  }
  const { picked = 'unknown' } = example;
  if (!PICKED.includes(picked)) {
    throw new KevError('invalid_request', `picked is ${quote(String(picked))}; use ${listed(PICKED)}`);
  }
  const given = Object.entries(readChanges(example.labels, set)).filter(([, label]) => label !== undefined);
  return { state: stateOf(example.state), labels: Object.fromEntries(given) as LabelledText['labels'], picked };
}

/** A question whose label is null has it taken away. */
export function readChanges(labels: Example['labels'], { rendered, questions }: QuestionSet): LabelChanges {
  const given = asJson({ labels }).get('labels');
  if (!(given instanceof Map))
    throw new KevError('invalid_request', 'the labels are missing; give { question: label }');
  const entries = Array.from(given, ([id, label]) => {
    const question = rendered.find((each) => each.id === id);
    if (!question)
      throw new KevError('invalid_label', `there is no question ${quote(id)}; use ${listed(questions.keys())}`);
    return [
      id,
      label === NONE_OF_THESE && !question.keys.includes(label) ? label : readLabel(label, question),
    ] as const;
  });
  return Object.fromEntries(entries);
}

export function plainLabel(label: OptionLabel, { type, keys }: RenderedQuestion): Label {
  if (typeof label !== 'number' || type === 'score') return label;
  return type === 'noul' ? label === 1 : (keys[label] as string);
}

/** Names the item at fault. */
export function inItem(error: KevError, noun: 'example' | 'row', index: number): KevError {
  return new KevError(error.code, `in ${noun} ${index}, ${error.message}`, {
    details: { ...error.details, [noun]: index },
  });
}
