import type { ErrorCode, KevError } from '../core/errors.js';
import type { NONE_OF_THESE, Picked, Standing } from '../core/labelling.js';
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
    ? KeyOf<Criteria> | typeof NONE_OF_THESE
    : number | string;

export interface Example<Asked extends Questions = Questions> {
  readonly state: Content;
  /** It need not have one for every question. */
  readonly labels: { readonly [Id in keyof Asked]?: Label<Asked[Id]> | null | undefined };
  /** How the row came to be labelled. Only a random sample is evidence for an error bound. The default is `unknown`. */
  readonly picked?: Picked | undefined;
}

/** What `teach` learned. Give it to `Kev.load` as `taught`, or save it. */
export interface Taught<Asked extends Questions = Questions> {
  readonly questions: { readonly [Id in keyof Asked]: TaughtQuestion };
  /** The taught file's text. */
  readonly json: string;
  /** An earlier file there stays whole until the new one is complete. */
  save(path: string): Promise<void>;
}

export interface RowAnswer<Asked extends Question = Question> {
  /** The person's label, or else the likeliest option. */
  readonly answer: Label<Asked>;
  readonly probability: number;
  readonly labelled: boolean;
  /** It is not safe to automate. */
  readonly review: boolean;
  readonly warning?: string;
}

/** A row's answers, or why it has none. `review` says that it needs a person. */
export type RowResult<Asked extends Questions = Questions> = { readonly row: number; readonly review: boolean } & (
  | { readonly answers: { readonly [Id in keyof Asked]: RowAnswer<Asked[Id]> }; readonly error?: undefined }
  | { readonly error: { readonly code: ErrorCode; readonly message: string }; readonly answers?: undefined }
);

/** Testing `question` narrows the labels to that question's type. */
export type DoubtfulLabel<Asked extends Questions = Questions> = {
  [Id in keyof Asked & string]: {
    readonly question: Id;
    /** Undefined for a text that is not among the rows. */
    readonly row: number | undefined;
    readonly state: Content;
    readonly label: Label<Asked[Id]>;
    readonly suggestion: RowAnswer<Asked[Id]>;
  };
}[keyof Asked & string];

/** The loop of `kev-serve label`. Rows are known by their index. Every call takes and gives plain data. */
export interface Labelling<Asked extends Questions = Questions> extends AsyncDisposable {
  /** The next row to label, with suggested answers. Undefined when none is left. */
  next(): Promise<RowResult<Asked> | undefined>;
  /** Null takes a label away. Learning follows in the background. */
  label(row: number, labels: Example<Asked>['labels']): Promise<void>;
  /** The same for any text, such as one whose answer a user has put right. */
  correct(state: Content, labels: Example<Asked>['labels']): Promise<void>;
  /** Passes over the row that `next` gave. */
  skip(row: number): Promise<void>;
  /** Takes back the last label or skip, and gives its row. */
  undo(): Promise<number | undefined>;
  /** Store these, and give them back as `labelled` to carry on. */
  labelled(): Promise<Example<Asked>[]>;
  /** How much can be automated. This and the calls below wait for the newest labels to be learned. */
  standing(): Promise<Standing<keyof Asked & string>>;
  /** Every row's final answer. */
  answers(): Promise<RowResult<Asked>[]>;
  /** The labels most likely to be wrong, by default 20. */
  doubtful(count?: number): Promise<DoubtfulLabel<Asked>[]>;
  /** Give it to `Kev.load` as `taught`, or save its `json`. Undefined while there are too few labels. */
  taught(): Promise<{ readonly json: string } | undefined>;
  close(): Promise<void>;
}
