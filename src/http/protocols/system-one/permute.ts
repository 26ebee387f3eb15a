import type { AnsweredQuestion } from '../../../core/answers.js';
import { JsonNumber, type JsonObject, type JsonValue } from '../../../core/json/value.js';
import { argmax } from '../../../core/probabilities.js';
import { floatText, round4 } from '../../../core/python-numbers.js';
import type { EncodedQuestion } from '../../../core/request.js';
import { type Decision, merged } from '../../../core/response.js';
import { withWarnings } from '../../../core/warnings.js';
import type { ServedModel } from '../../served-model.js';
import { decisionBody, fields, milliseconds } from './bodies.js';
import type { Permutation } from './envelopes.js';
import { PythonRandom } from './python-random.js';

/** Asks one choice question with its options in several orders. */
export function permute(
  model: ServedModel,
  { json, opening, options, runs, seed, warnings: ofBody }: Permutation,
  signal: AbortSignal,
): Promise<JsonObject> {
  return model.withEncoded(json, { signal }, async (request) => {
    const [question] = request.questions as [EncodedQuestion];
    const random = new PythonRandom(seed);
    const passes: Decision[] = [];
    while (passes.length < runs) {
      const order = passes.length === 0 ? undefined : random.shuffled([...options.keys()]).map((at) => options[at]);
      const { questions } = order ? await model.decider.encode(`${opening}${order.join()}}}}}`, { signal }) : request;
      passes.push(await model.plan({ ...request, questions }, { signal })());
    }
    const body = permutationBody(question.keys, passes);
    const all = withWarnings(merged(passes), ofBody);
    const total = decisionBody(all, model);
    if (total.has('truncated')) for (const name of ['usage', 'truncated']) body.set(name, total.get(name) as JsonValue);
    if (all.questions.some(({ needsReview }) => needsReview)) body.set('review', true);
    const { warnings } = all;
    return warnings.length > 0 ? body.set('warnings', [...warnings]) : body;
  });
}

function permutationBody(names: readonly string[], passes: readonly Decision[]): JsonObject {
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
