import { asRowFault, attempt, KevError } from '../core/errors.js';
import type { JsonValue } from '../core/json/value.js';
import type { OptionLabel, Suggestion } from '../core/labelling.js';
import type { LabelOptions } from '../core/options.js';
import type { RenderedQuestion } from '../core/request.js';
import { warningsOf } from '../core/warnings.js';
import { LabellingSession } from '../labelling/session.js';
import type { Decider } from '../runtime/decider.js';
import { inItem, plainLabel, readChanges, readExample, setOf, stateOf } from './examples.js';
import type { Content, Example, Labelling, Questions, RowResult } from './types.js';
import type { Warn } from './warner.js';

const DEFAULT_MAX_ERROR = 0.1;
const DEFAULT_DOUBTS = 20;

export function startLabelling(
  decider: Decider,
  warn: Warn,
  questions: Questions,
  rows: readonly Content[],
  options: LabelOptions & { readonly labelled?: readonly Example[] | undefined },
): Labelling {
  const set = setOf(questions);
  warn(warningsOf(set.rendered));
  /** So that states are given back as they came. */
  const originals = new WeakMap<object, Content>();
  const noted = (state: JsonValue, original: Content): JsonValue => {
    if (typeof state === 'object' && state !== null) originals.set(state, original);
    return state;
  };
  const originalOf = (state: JsonValue): Content => originals.get(Object(state)) ?? state;
  const states = eachOf(rows, 'row', (row) => noted(stateOf(row), row));
  const labelled = eachOf(options.labelled ?? [], 'example', (example) => {
    const text = readExample(example, set);
    noted(text.state, example.state);
    return text;
  });
  const { maxError = DEFAULT_MAX_ERROR, embedder } = options;
  const session = new LabellingSession(decider, { set, states, labelled, maxError, embedder });

  const questionOf = (id: string) => set.rendered.find((each) => each.id === id) as RenderedQuestion;
  const byQuestion = <From, To>(values: Readonly<Record<string, From>>, to: (value: From, id: string) => To) =>
    Object.fromEntries(Object.entries(values).map(([id, value]) => [id, to(value, id)]));
  const answerOf = ({ option, probabilities, label, ...marks }: Suggestion & { label?: OptionLabel }, id: string) => ({
    answer: plainLabel(label ?? option, questionOf(id)),
    probability: label === undefined ? (probabilities[option] as number) : 1,
    labelled: label !== undefined,
    ...marks,
  });
  const resultOf = (row: number, answers: Readonly<Record<string, Suggestion>> | KevError): RowResult => {
    if (answers instanceof KevError)
      return { row, review: true, error: { code: answers.code, message: answers.message } };
    return { row, review: Object.values(answers).some(({ review }) => review), answers: byQuestion(answers, answerOf) };
  };
  const stateAt = (row: number): JsonValue => {
    if (Number.isInteger(row) && row >= 0 && row < states.length) return states[row] as JsonValue;
    throw new KevError('invalid_request', `there is no row ${String(row)}; give a row's index, from 0`);
  };

  return {
    async next() {
      const [row] = session.upcoming(1);
      return row === undefined ? undefined : resultOf(row, await session.suggest(row).catch(asRowFault));
    },
    label: async (row, labels) => session.label(stateAt(row), readChanges(labels, set)),
    correct: async (state, labels) => session.label(noted(stateOf(state), state), readChanges(labels, set)),
    async skip(row) {
      if (row === session.upcoming(1)[0]) return session.skip(stateAt(row));
      throw new KevError('invalid_request', `row ${String(row)} is not the next one; skip only the row that next gave`);
    },
    undo: async () => session.undo(),
    labelled: async () =>
      session.labelled().map(({ state, labels, picked }) => ({
        state: originalOf(state),
        labels: byQuestion(labels, (label, id) => plainLabel(label, questionOf(id))),
        picked,
      })),
    standing: () => session.settled(),
    async answers() {
      const results: RowResult[] = [];
      for await (const each of session.answers()) {
        results.push(resultOf(results.length, each instanceof KevError ? each : each.answers));
      }
      return results;
    },
    doubtful: async (count = DEFAULT_DOUBTS) =>
      (await session.doubtful(count)).map(({ state, row, question, label, suggestion }) => ({
        ...{ row, state: originalOf(state), question, label: plainLabel(label, questionOf(question)) },
        suggestion: answerOf(suggestion, question),
      })),
    async taught() {
      const json = await session.taughtJson();
      return json === undefined ? undefined : { json };
    },
    close: () => session.close(),
    [Symbol.asyncDispose]: () => session.close(),
  };
}

function eachOf<Item, Result>(items: readonly Item[], noun: 'example' | 'row', read: (item: Item) => Result): Result[] {
  return items.map((item, index) => {
    const result = attempt(() => read(item));
    if (result instanceof KevError) throw inItem(result, noun, index);
    return result as Result;
  });
}
