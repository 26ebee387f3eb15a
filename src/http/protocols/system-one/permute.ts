import type { AnsweredQuestion } from '../../../core/answers.js';
import type { EncodedQuestion } from '../../../core/encode.js';
import { JsonNumber, type JsonObject, type JsonValue } from '../../../core/json/value.js';
import { argmax } from '../../../core/probabilities.js';
import { floatText, round4 } from '../../../core/python-numbers.js';
import type { ServedDecision, ServedModel } from '../../served-model.js';
import { decisionBody, fields, merged, milliseconds } from './bodies.js';
import type { Permutation } from './envelopes.js';
import { PythonRandom } from './python-random.js';

/** Asks one choice question with its options in several orders. */
export function permute(
  model: ServedModel,
  { json, runs, seed }: Permutation,
  signal: AbortSignal,
): Promise<JsonObject> {
  return model.withEncoded(json, { signal }, async (request) => {
    const [question] = request.questions as [EncodedQuestion];
    const random = new PythonRandom(seed);
    const passes: ServedDecision[] = [];
    while (passes.length < runs) {
      const asked = passes.length === 0 ? question : reordered(question, random.shuffled([...question.keys.keys()]));
      passes.push(await model.answer({ ...request, questions: [asked] }, { signal }));
    }
    const body = permutationBody(question.keys, passes);
    if (model.overflow === 'truncate') {
      const total = decisionBody(merged(passes), model);
      for (const name of ['usage', 'truncated']) body.set(name, total.get(name) as JsonValue);
    }
    return body;
  });
}

/** Each option is tokenized by itself between its delimiters, so moving its tokens equals encoding the new order. */
function reordered(question: EncodedQuestion, order: readonly number[]): EncodedQuestion {
  if (order.length < 2) return question;
  const { ids, optionEnds } = question.branch;
  const optionOpen = ids[(optionEnds[0] as number) + 1] as number;
  const starts = [ids.indexOf(optionOpen), ...optionEnds.map((end) => end + 1)];
  const moved = ids.slice();
  let at = starts[0] as number;
  const movedEnds = order.map((option) => {
    const tokens = ids.subarray(starts[option], starts[option + 1]);
    moved.set(tokens, at);
    at += tokens.length;
    return at - 1;
  });
  const inOrder = (texts: readonly string[]): string[] => order.map((option) => texts[option] as string);
  const branch = { ids: moved, optionEnds: movedEnds };
  return { ...question, keys: inOrder(question.keys), options: inOrder(question.options), branch };
}

function permutationBody(names: readonly string[], passes: readonly ServedDecision[]): JsonObject {
  const runs = passes.map(({ questions, modelMs }) => {
    const [{ keys, probabilities }] = questions as [AnsweredQuestion];
    const shares = new Map(keys.map((key, index) => [key, round4(probabilities[index] as number)]));
    return { keys, shares, choice: keys[argmax(probabilities)] as string, modelMs };
  });
  const spread = names.map((name): [string, number] => {
    const values = runs.map(({ shares }) => shares.get(name) as number);
    return [name, Math.max(...values) - Math.min(...values)];
  });
  return fields({
    runs: runs.map(({ keys, shares, choice, modelMs }) =>
      fields({ order: [...keys], probabilities: floats(shares), choice, latency_ms: milliseconds(modelMs) }),
    ),
    argmax_stable: new Set(runs.map(({ choice }) => choice)).size === 1,
    spread: floats(spread),
  });
}

function floats(entries: Iterable<[string, number]>): JsonObject {
  return new Map(Array.from(entries, ([name, value]) => [name, new JsonNumber(floatText(value))]));
}
