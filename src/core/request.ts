import { withDateFacts } from './date-facts.js';
import { parseJson } from './json/parse.js';
import { LIMITS, limitExceeded } from './limits.js';
import { render, renderOption } from './render.js';
import { type CheckedQuestion, type CheckedRequest, checkRequest, invalidRequest } from './request-schema.js';
import { type FieldPath, fieldName, grouped } from './wording.js';

export type QuestionType = CheckedQuestion['type'];

export interface RenderedQuestion {
  readonly id: string;
  readonly type: QuestionType;
  readonly instructions: string;
  /** What the answer calls each option. */
  readonly keys: readonly string[];
  /** What the model reads for each option. */
  readonly options: readonly string[];
  /** What was ignored in it, or in the request or set around it. */
  readonly warnings?: readonly string[] | undefined;
}

/** A request as the texts that the model reads. */
export interface RenderedRequest {
  readonly model: string;
  readonly state: string;
  readonly questions: readonly RenderedQuestion[];
}

/** A text as one family's tokens. Only that family reads more of it than the count. */
export interface Encoded {
  readonly tokens: number;
  /** How many of a question's share a row with the state, for a model that reads one option at a time. */
  readonly rowTokens?: number;
  /** Why answers that depend on this text should not be trusted. */
  readonly warning?: string | undefined;
}

export interface EncodedQuestion<Prompt extends Encoded = Encoded> extends RenderedQuestion {
  readonly prompt: Prompt;
}

/** The state and each question are encoded apart, so those of different requests may be combined. */
export interface EncodedRequest<State extends Encoded = Encoded, Prompt extends Encoded = Encoded> {
  readonly model: string;
  readonly state: State;
  readonly questions: readonly EncodedQuestion<Prompt>[];
}

export function readRequest(json: string, options: { dateFacts: boolean }): RenderedRequest {
  return renderRequest(checkRequest(parseJson(json)), options);
}

export function renderRequest(
  { model, state, questions, warnings }: CheckedRequest,
  options: { dateFacts: boolean },
): RenderedRequest {
  const request = {
    model,
    state: render(options.dateFacts ? withDateFacts(state) : state),
    questions: Array.from(questions, ([id, question]) => ({
      id,
      type: question.type,
      instructions: render(question.instructions ?? null),
      ...optionsOf(question),
      ...(warnings.has(id) && { warnings: warnings.get(id) }),
    })),
  };
  checkTexts(request);
  return request;
}

function optionsOf({ type, criteria }: CheckedQuestion): Pick<RenderedQuestion, 'keys' | 'options'> {
  switch (type) {
    case 'noul':
      return {
        keys: ['false', 'true'],
        options: [renderOption('no', criteria?.get('false')), renderOption('yes', criteria?.get('true'))],
      };
    case 'choice':
      return {
        keys: [...criteria.keys()],
        options: Array.from(criteria, ([name, value]) => renderOption(name, value)),
      };
    case 'score':
      return { keys: criteria.map((_, level) => String(level)), options: criteria.map((level) => render(level)) };
  }
}

function checkTexts({ state, questions }: RenderedRequest): void {
  let characters = 0;
  const check = (text: string, path: FieldPath): void => {
    characters += text.length;
    if (characters > LIMITS.renderedCharacters) {
      const message = `the request renders to over ${grouped(LIMITS.renderedCharacters)} characters; shorten or flatten it`;
      throw limitExceeded('renderedCharacters', LIMITS.renderedCharacters, message);
    }
    checkText(text, path);
  };
  check(state, ['state']);
  for (const { id, instructions, options } of questions) {
    check(instructions, ['questions', id, 'instructions']);
    for (const option of options) check(option, ['questions', id, 'criteria']);
  }
}

const RUN = /[\p{L}\p{M}]+|\s+|[^\s\p{L}\p{N}]+/gu;

function checkText(text: string, path: FieldPath): void {
  if (/\p{Surrogate}/u.test(text)) {
    throw invalidRequest([
      { path, message: 'holds half of a surrogate pair; cut text between characters, not inside one' },
    ]);
  }
  if (text.length <= LIMITS.unbrokenRun) return;
  for (const [run] of text.matchAll(RUN)) {
    if (run.length <= LIMITS.unbrokenRun) continue;
    const found = `${fieldName(path)} has an unbroken run of ${grouped(run.length)} letters, symbols or spaces`;
    throw limitExceeded(
      'unbrokenRun',
      LIMITS.unbrokenRun,
      `${found}, over the limit of ${grouped(LIMITS.unbrokenRun)}; remove it`,
    );
  }
}
