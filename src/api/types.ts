import type { KevError } from '../core/errors.js';
import type { Evidence, ServedBy, TaughtQuestion } from '../core/options.js';
// The public types of requests and results. docs/library.md is their manual.

/** Any JSON. A `Map` keeps the order of keys like "10", which an object does not. */
export type Content = string | number | bigint | boolean | null | object;

export interface NoulQuestion {
  readonly type: 'noul';
  readonly instructions?: Content;
  readonly criteria?: { readonly true?: Content; readonly false?: Content } | null;
}

export interface ChoiceQuestion {
  readonly type: 'choice';
  readonly instructions?: Content;
  /** Option name to description, or to null. */
  readonly criteria: Readonly<Record<string, Content | undefined>> | ReadonlyMap<string, Content | undefined>;
}

export interface ScoreQuestion {
  readonly type: 'score';
  readonly instructions?: Content;
  /** The levels, lowest first. */
  readonly criteria: readonly Content[];
}

export type Question = NoulQuestion | ChoiceQuestion | ScoreQuestion;
export type Questions = Readonly<Record<string, Question>>;

export interface DecisionRequest<Asked extends Questions = Questions> {
  readonly state: Content;
  readonly questions: Asked;
  /** Only echoed. It does not choose the model. */
  readonly model?: string;
}

interface AnswerMarks {
  /** Only when the answer comes from a taught file. */
  taught?: true;
  /** Only when it is under the question's saved threshold, or the text is unlike any that was taught. */
  review?: true;
  /** Only when a state that does not fit was scanned. */
  evidence?: Evidence;
}

export interface NoulAnswer extends AnswerMarks {
  type: 'noul';
  /** The probability of yes. */
  noul: number;
}

export interface ChoiceAnswer<Key extends string = string> extends AnswerMarks {
  type: 'choice';
  choice: Key;
  confidence: number;
  probabilities: Record<Key, number>;
}

export interface ScoreAnswer extends AnswerMarks {
  type: 'score';
  /** The expected level, counted from 0. */
  score: number;
  legend: Record<string, string>;
  probabilities: Record<string, number>;
  confidence: number;
}

type KeyOf<Criteria> =
  Criteria extends ReadonlyMap<infer Key extends string, unknown> ? Key : `${keyof Criteria & (string | number)}`;

export type Answer<Asked extends Question = Question> = Asked extends { type: 'noul' }
  ? NoulAnswer
  : Asked extends { type: 'choice'; criteria: infer Criteria }
    ? ChoiceAnswer<KeyOf<Criteria>>
    : ScoreAnswer;

export interface DecisionResult<Asked extends Questions = Questions> {
  model: string;
  answers: { -readonly [Id in keyof Asked]: Answer<Asked[Id]> };
  usage: {
    input_tokens: number;
    output_tokens: number;
    /** Only when truncated. */
    state_tokens?: number;
    /** Only when truncated: the least that any question read. */
    state_tokens_used?: number;
    /** Only for a text too long to be counted to its end: the counts that are too low. */
    lower_bounds?: string[];
  };
  truncated?: true;
  /** Only when there is a reason not to trust the answers, such as a misspelt field or an unread language. */
  warnings?: string[];
  /** These three are given when there is one question. */
  option_keys?: string[];
  probabilities?: number[];
  chosen?: string;
  served_by: ServedBy & {
    /** For a model that loads its programs as they are needed: that of each pass, in order. */
    passes?: string[];
  };
}

/** One item's result, or why it has none. Test `error` to tell which. */
export type DecisionOutcome<Asked extends Questions = Questions> =
  (DecisionResult<Asked> & { error?: undefined }) | { error: KevError; answers?: undefined };

/** Testing `id` narrows `answer` to that question's type. */
export type GeneratedAnswer<Asked extends Questions = Questions> = {
  [Id in keyof Asked & (string | number)]: {
    id: `${Id}`;
    answer: Answer<Asked[Id]>;
    /** Only when this question read just the start of the state. */
    truncated?: true;
    /** Only when there is a reason not to trust this answer. */
    warnings?: string[];
  };
}[keyof Asked & (string | number)];

/** Yes or no, an option's name, or a level's name or its index from 0. */
export type Label<Asked extends Question = Question> = Asked extends { type: 'noul' }
  ? boolean
  : Asked extends { type: 'choice'; criteria: infer Criteria }
    ? KeyOf<Criteria>
    : number | string;

export interface Example<Asked extends Questions = Questions> {
  readonly state: Content;
  /** It need not have one for every question. */
  readonly labels: { readonly [Id in keyof Asked]?: Label<Asked[Id]> | null | undefined };
}

/** What `teach` learned. Give it to `Kev.load` as `taught`, or save it. */
export interface Taught<Asked extends Questions = Questions> {
  readonly questions: { readonly [Id in keyof Asked]: TaughtQuestion };
  /** The taught file's text. */
  readonly json: string;
  /** An earlier file there stays whole until the new one is complete. */
  save(path: string): Promise<void>;
}
