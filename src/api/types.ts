import type { Overflow } from '../core/fit.js';
import type { ComputeUnits, EngineName } from '../engine/engine.js';

// The library's public types. docs/library.md is their manual.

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

export interface NoulAnswer {
  type: 'noul';
  /** The probability of yes. */
  noul: number;
}

export interface ChoiceAnswer<Key extends string = string> {
  type: 'choice';
  choice: Key;
  confidence: number;
  probabilities: Record<Key, number>;
}

export interface ScoreAnswer {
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

export type Precision = 'fp32' | 'int8';

/** What really answered. */
export type ServedBy = {
  model: string;
  engine: EngineName;
  units: ComputeUnits;
  /** Portable engine only. */
  graph?: 'fast' | 'unpadded' | 'faithful';
  /** Portable engine only. */
  precision?: Precision;
};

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
  };
  truncated?: true;
  /** These three are given when there is one question. */
  option_keys?: string[];
  probabilities?: number[];
  chosen?: string;
  served_by: ServedBy & {
    /** Kev 0.8B only: the function or bucket of each pass, in the order in which they ran. */
    passes?: string[];
  };
}

export interface TokenCount {
  /** With the token that opens the state. */
  state_tokens: number;
  question_tokens: Record<string, number>;
  /** The state and every question, uncut. */
  input_tokens: number;
  /** The state and the longest question, which must fit `max_tokens`. */
  longest_row: number;
  max_tokens: number;
  /** Whether the request would be answered with nothing cut or refused. */
  fits: boolean;
}

export interface ModelInfo {
  readonly served_by: Readonly<ServedBy>;
  readonly max_tokens: number;
  readonly max_options: number;
  readonly temperature: number;
}

export interface DecideOptions {
  /** Absolute: 1 gives the raw logits' probabilities. The default is the model's own. */
  readonly temperature?: number | undefined;
  /** What to do with a state that does not fit. The default is `refuse`. */
  readonly overflow?: Overflow | undefined;
  /** Caps a row below what the model could take. */
  readonly maxTokens?: number | undefined;
  /** Adds the gaps between the state's dates to it. */
  readonly dateFacts?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
}

export type LoadPhase =
  'reading' | 'downloading' | 'checking' | 'quantizing' | 'building' | 'staging' | 'compiling' | 'loading' | 'ready';

export interface LoadProgress {
  readonly phase: LoadPhase;
  /** While downloading: the bytes so far, and in all. */
  readonly bytes?: number;
  readonly totalBytes?: number;
}

/** Decide options given here are every call's defaults, except `signal`, which aborts only the load. */
export interface LoadOptions extends DecideOptions {
  /** `starter`, a catalogue name, or a Hub id with an optional `@revision`. The default is `KEV_MODEL`. */
  readonly model?: string | undefined;
  /** Allows downloading a named model that is missing. */
  readonly download?: boolean | undefined;
  /** A file from `kev-serve eval --fit`. Its temperature replaces the model's own. */
  readonly calibration?: string | undefined;
  /** Holds `tokenizer/` and a `.mlpackage`. The default is the bundled starter model. */
  readonly modelDir?: string | undefined;
  readonly package?: string | undefined;
  readonly engine?: EngineName | 'auto' | undefined;
  /** The default is the model's own. */
  readonly units?: ComputeUnits | undefined;
  /** Portable engine only. `int8` saves memory and costs accuracy. */
  readonly precision?: Precision | undefined;
  /** Portable engine only. `faithful` runs the package exactly as it was exported. */
  readonly graph?: 'auto' | 'faithful' | undefined;
  /** How many calls may be unfinished at once. */
  readonly maxQueue?: number | undefined;
  readonly cacheDir?: string | undefined;
  readonly onProgress?: ((progress: LoadProgress) => void) | undefined;
  /** Receives what the user should know but is no error. The default writes it to stderr. */
  readonly onNotice?: ((message: string) => void) | undefined;
}
