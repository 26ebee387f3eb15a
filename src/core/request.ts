import { withDateFacts } from './date-facts.js';
import { parseJson } from './json/parse.js';
import type { JsonValue } from './json/value.js';
import { LIMITS, limitExceeded } from './limits.js';
import { Renderer } from './render.js';
import { type CheckedQuestion, checkRequest, invalidRequest } from './request-schema.js';
import { type FieldPath, fieldName, formatCount } from './wording.js';

export type QuestionType = CheckedQuestion['type'];

/** A request's JSON text, whole or in parts. The questions of requests in parts are parsed once for all their states. */
export type RequestJson = string | RequestParts;

export interface RequestParts {
  readonly state: string;
  readonly questions: string;
}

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
  /** Counting stopped early, so there are more tokens than it says, and than the model's window takes. */
  readonly isOver?: boolean | undefined;
  /** How many of a question's share a row with the state, for a model that reads one option at a time. */
  readonly rowTokens?: number;
  /** Why answers that depend on this text should not be trusted. */
  readonly warning?: string | undefined;
  /** The model cannot read this text. Its answers are marked for review, and made unsure. Give a `warning` too. */
  readonly isUnreadable?: boolean | undefined;
}

export interface EncodedQuestion<Prompt extends Encoded = Encoded> extends RenderedQuestion {
  readonly prompt: Prompt;
  /** Some of its words are in a misnamed field, which the model does not read. */
  readonly isIncomplete?: boolean;
  /** For a choice between yes and no: the yes/no question that the model is asked instead. */
  readonly asYesNo?: EncodedQuestion<Prompt>;
  /** For that question: the choice that it stands for. */
  readonly asChoice?: RenderedQuestion;
}

/** The state and each question are encoded apart, so those of different requests may be combined. */
export interface EncodedRequest<State extends Encoded = Encoded, Prompt extends Encoded = Encoded> {
  readonly model: string;
  readonly state: State;
  readonly questions: readonly EncodedQuestion<Prompt>[];
}

export function readRequest(json: string, { dateFacts }: { dateFacts: boolean }): RenderedRequest {
  const { model, state, questions, warnings } = checkRequest(parseJson(json));
  const renderer = new Renderer();
  return {
    model,
    state: renderState(dateFacts ? withDateFacts(state) : state, renderer),
    questions: Array.from(questions, ([id, question]) => renderQuestion(id, question, warnings.get(id), renderer)),
  };
}

export function renderState(state: JsonValue, renderer: Renderer): string {
  const text = renderer.text(state);
  checkText(text, ['state']);
  return text;
}

export function renderQuestion(
  id: string,
  question: CheckedQuestion,
  warnings: readonly string[] | undefined,
  renderer: Renderer,
): RenderedQuestion {
  const instructions = renderer.text(question.instructions ?? null);
  const { keys, options } = optionsOf(question, renderer);
  checkText(instructions, ['questions', id, 'instructions']);
  for (const option of options) checkText(option, ['questions', id, 'criteria']);
  return { id, type: question.type, instructions, keys, options, ...(warnings && { warnings }) };
}

function optionsOf(
  { type, criteria }: CheckedQuestion,
  renderer: Renderer,
): Pick<RenderedQuestion, 'keys' | 'options'> {
  switch (type) {
    case 'noul':
      return {
        keys: ['false', 'true'],
        options: [renderer.option('no', criteria?.get('false')), renderer.option('yes', criteria?.get('true'))],
      };
    case 'choice':
      return {
        keys: [...criteria.keys()],
        options: Array.from(criteria, ([name, value]) => renderer.option(name, value)),
      };
    case 'score':
      return {
        keys: criteria.map((_, level) => String(level)),
        options: criteria.map((level) => renderer.text(level)),
      };
  }
}

/** Each takes what is of its kind before and after a place. */
const RUNS = [String.raw`[\p{L}\p{M}]`, String.raw`\s`, String.raw`[^\s\p{L}\p{N}]`].map(
  (kind) => new RegExp(`(?<=(${kind}*))(${kind}*)`, 'uy'),
);

function runAround(text: string, place: number): number {
  const lengths = RUNS.map((run) => {
    run.lastIndex = place;
    const [, before = '', after = ''] = run.exec(text) ?? [];
    return before.length + after.length;
  });
  return Math.max(...lengths);
}

function checkText(text: string, path: FieldPath): void {
  if (/\p{Surrogate}/u.test(text)) {
    throw invalidRequest([
      { path, message: 'holds half of a surrogate pair; cut text between characters, not inside one' },
    ]);
  }
  // A run that is too long covers one of these places.
  for (let place = LIMITS.unbrokenRun; place < text.length; place += LIMITS.unbrokenRun) {
    const run = runAround(text, place);
    if (run <= LIMITS.unbrokenRun) continue;
    const found = `${fieldName(path)} has an unbroken run of ${formatCount(run)} letters, symbols or spaces`;
    throw limitExceeded(
      'unbrokenRun',
      LIMITS.unbrokenRun,
      `${found}, over the limit of ${formatCount(LIMITS.unbrokenRun)}; remove it`,
    );
  }
}
