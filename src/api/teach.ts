import { attempt, KevError } from '../core/errors.js';
import { parseJson } from '../core/json/parse.js';
import { stringifyRequest } from '../core/json/stringify.js';
import type { JsonObject } from '../core/json/value.js';
import { readLabel } from '../core/labels.js';
import type { TeachOptions } from '../core/options.js';
import { type QuestionSet, renderQuestions } from '../core/question-set.js';
import { warningsOf } from '../core/warnings.js';
import { listed, quote } from '../core/wording.js';
import { saveWhole } from '../files/user-files.js';
import type { Decider } from '../runtime/decider.js';
import { type LabelledState, teach } from '../teaching/teacher.js';
import type { Example, Questions, Taught } from './types.js';
import type { Warn } from './warner.js';

const asJson = (value: object): JsonObject => parseJson(stringifyRequest(value)) as JsonObject;

export async function teachExamples<Asked extends Questions>(
  decider: Decider,
  warn: Warn,
  asked: Asked,
  examples: Iterable<Example> | AsyncIterable<Example>,
  options: TeachOptions,
): Promise<Taught<Asked>> {
  const written = asJson({ questions: asked }).get('questions') ?? null;
  const set = { rendered: renderQuestions(written), questions: written as JsonObject };
  warn(warningsOf(set.rendered));

  async function* labelled(): AsyncGenerator<LabelledState> {
    let count = 0;
    for await (const example of examples) {
      const index = count++;
      const onRead = (error: unknown): void => {
        if (!(error instanceof KevError)) return;
        throw new KevError(error.code, `in example ${index}, ${error.message}`, {
          details: { ...error.details, example: index },
        });
      };
      const read = attempt(() => readExample(example, set));
      if (read instanceof KevError) onRead(read);
      else if (read.labels.length > 0) yield { ...read, questions: set.questions, onRead };
    }
  }

  const { json, questions } = await teach(decider, set, labelled(), options);
  const save = async (path: string): Promise<void> => {
    if (typeof path !== 'string' || path === '') throw new KevError('invalid_option', 'save needs a path; give it one');
    await saveWhole(path, json);
  };
  return { json, questions: questions as Taught<Asked>['questions'], save };
}

function readExample(example: Example, { rendered, questions }: QuestionSet): Pick<LabelledState, 'state' | 'labels'> {
  const fields = asJson({ state: example?.state, labels: example?.labels });
  const [state, given] = [fields.get('state'), fields.get('labels')];
  if (state === undefined || !(given instanceof Map)) {
    throw new KevError(
      'invalid_request',
      'the state or the labels are missing; give { state, labels: { question: label } }',
    );
  }
  const unknown = [...given.keys()].find((id) => !questions.has(id));
  if (unknown !== undefined) {
    throw new KevError('invalid_label', `there is no question ${quote(unknown)}; use ${listed(questions.keys())}`);
  }
  const labels = rendered.flatMap((question) => {
    const label = readLabel(given.get(question.id), question);
    return label === undefined ? [] : { question, label };
  });
  return { state, labels };
}
