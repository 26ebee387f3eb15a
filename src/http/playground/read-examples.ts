import { decodeText } from '../../core/decode-text.js';
import { KevError } from '../../core/errors.js';
import { parseJson } from '../../core/json/parse.js';
import type { JsonValue } from '../../core/json/value.js';
import { writeJson } from '../../core/json/write.js';
import { readLabel } from '../../core/labels.js';
import { checkQuestionLimit, limitExceeded } from '../../core/limits.js';
import { PLAYGROUND_LIMITS } from '../../core/playground.js';
import { renderQuestions } from '../../core/question-set.js';
import type { RenderedQuestion } from '../../core/request.js';
import { grouped } from '../../core/wording.js';

export interface Example {
  readonly text: string;
  /** For each question, the place of the right option. */
  readonly labels: readonly (number | undefined)[];
}

export interface Examples {
  readonly questionsJson: string;
  readonly examples: readonly Example[];
}

const SHAPE = 'send {"questions": {…}, "examples": [[text, a label or null for each question], …]}';

/** Checks the body of a request to teach. */
export function readExamples(bytes: Uint8Array): Examples {
  const { rows, taughtQuestions, taughtQuestionBytes } = PLAYGROUND_LIMITS;
  const body = parseJson(decodeText(bytes).text);
  const [questions, examples] = body instanceof Map ? [body.get('questions'), body.get('examples')] : [];
  if (!questions || !Array.isArray(examples)) {
    throw new KevError('invalid_request', `the questions or the examples are missing; ${SHAPE}`);
  }
  const questionsJson = writeJson(questions);
  if (questionsJson.length > taughtQuestionBytes) {
    const message = `the questions are over the ${taughtQuestionBytes / 1024} KiB limit; shorten them, or use "kev-serve teach"`;
    throw limitExceeded('taughtQuestionBytes', taughtQuestionBytes, message);
  }
  if (examples.length > rows) {
    const message = `there are over ${grouped(rows)} labelled rows, which is the limit; use "kev-serve teach"`;
    throw limitExceeded('taughtRows', rows, message);
  }
  const rendered = renderQuestions(questions);
  checkQuestionLimit(rendered.length, taughtQuestions);
  const read = examples.map((example, index) => readExample(example, index, rendered));
  return { questionsJson, examples: read.filter(({ labels }) => labels.some((label) => label !== undefined)) };
}

function readExample(example: JsonValue, index: number, questions: readonly RenderedQuestion[]): Example {
  const [text, ...labels] = Array.isArray(example) ? example : [];
  if (typeof text !== 'string' || labels.length !== questions.length) {
    throw new KevError('invalid_request', `example ${index} is not a text with its labels; ${SHAPE}`);
  }
  return { text, labels: questions.map((question, at) => readLabel(labels[at], question)) };
}
