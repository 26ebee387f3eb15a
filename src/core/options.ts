// The public types of options, and of what a model says about itself. docs/library.md is their manual.

export const DEFAULT_MODEL = 'kev-latest';

export const COMPUTE_UNITS = ['all', 'cpu', 'cpu-gpu', 'cpu-ne'] as const;
export type ComputeUnits = (typeof COMPUTE_UNITS)[number];

export type EngineName = 'coreml' | 'portable';

/** What to do with a state that does not fit the model. */
export type Overflow = 'truncate' | 'refuse' | 'scan';

/** The passage that decided an answer in a scan. */
export interface Evidence {
  text: string;
  /** For a JSON state: the JSON Pointer of the string, array or object that holds the passage. */
  path?: string;
  /** As `slice` takes them: places in the string, or among the array's or object's members. */
  start: number;
  end: number;
}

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
  /** Only for a text too long to be counted to its end: the counts that are too low. */
  lower_bounds?: string[];
}

export interface ModelInfo {
  readonly served_by: Readonly<ServedBy>;
  readonly max_tokens: number;
  readonly max_options: number;
  readonly temperature: number;
}

export interface DecideOptions {
  /** Replaces the model's own. A higher one makes answers less sure, and 1 leaves its raw probabilities. */
  readonly temperature?: number | undefined;
  /** What to do with a text that is too long for the model. The default is `scan`, which reads all of it. */
  readonly overflow?: Overflow | undefined;
  /** Caps a row below what the model could take. */
  readonly maxTokens?: number | undefined;
  /** Adds the gaps between the state's dates to it. */
  readonly dateFacts?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
}

export type LoadPhase =
  | 'reading'
  | 'downloading'
  | 'checking'
  | 'converting'
  | 'quantizing'
  | 'building'
  | 'staging'
  | 'compiling'
  | 'loading'
  | 'ready';

export interface LoadProgress {
  readonly phase: LoadPhase;
  /** While downloading: the bytes so far, and in all. */
  readonly bytes?: number;
  readonly totalBytes?: number;
}

/** A taught file's path, or its text. With the text, `path` only names it in messages. */
export type TaughtSource = string | { readonly json: string; readonly path?: string };

export interface LabelOptions {
  /** How often the answers that need no review may be wrong. The default is 0.1. */
  readonly maxError?: number | undefined;
  /** The sentence encoder to learn on: a name from the catalogue, or a Hub id. The default suits the model. */
  readonly embedder?: string | undefined;
}

export interface TeachOptions extends Pick<LabelOptions, 'embedder'> {
  /** Saves a threshold for each question, such that answers without `review` are wrong at most this often. */
  readonly maxError?: number | undefined;
  /** Hears how far each question's learning is, from 0 to 1. It begins after the examples are embedded. */
  readonly onLearning?: ((question: string, share: number) => void) | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** What teaching did for one question. Accuracies are on rows that the answers were not fitted on. */
export interface TaughtQuestion {
  readonly taught: boolean;
  /** Why it stays untaught. */
  readonly reason?: string;
  /** Those with a label for it. */
  readonly rows: number;
  /** Those that were read only in part. */
  readonly truncated: number;
  /** The model's alone, from a sample of the rows unless it is used. */
  readonly before?: number;
  readonly after?: number;
  /** False if the model adds nothing, and is not run for this question. */
  readonly uses_model?: boolean;
  /** With `maxError`. A threshold of null means that none is safe, so every answer is marked for review. */
  readonly automation?: {
    readonly threshold: number | null;
    readonly share: number;
    readonly error_bound: number | null;
    /** Those figures in words, and what more labels should bring. */
    readonly sentence: string;
  };
}

/** Decide options given here are every call's defaults, except `signal`, which aborts only the load. */
export interface LoadOptions extends DecideOptions {
  /** `starter`, a catalogue name, or a Hub id with an optional `@revision`. The default is `KEV_MODEL`. */
  readonly model?: string | undefined;
  /** Allows downloading a named model that is missing. */
  readonly download?: boolean | undefined;
  /** A file from `kev-serve eval --fit`. Its temperature replaces the model's own. */
  readonly calibration?: string | undefined;
  /** Taught files, or what `teach` returned. A question that equals one of theirs gets the taught answer. */
  readonly taught?: TaughtSource | readonly TaughtSource[] | undefined;
  /** Holds `tokenizer/` and a `.mlpackage`. The default is the bundled starter model. */
  readonly modelDir?: string | undefined;
  readonly package?: string | undefined;
  readonly engine?: EngineName | 'auto' | undefined;
  /** The default is the model's own. */
  readonly units?: ComputeUnits | undefined;
  /** Portable engine only. `int8` is faster, and `fp32` more exact. The starter and its embedder default to `int8`. */
  readonly precision?: Precision | undefined;
  /** Portable engine only. `faithful` runs the package exactly as it was exported. */
  readonly graph?: 'auto' | 'faithful' | undefined;
  /** Portable engine only. The default is `KEV_THREADS`, else every core within the container's CPU quota. */
  readonly threads?: number | undefined;
  /** Portable engine only. Answers many texts sooner, at the cost of memory and of a single text's time. */
  readonly throughput?: boolean | undefined;
  /** How many calls may be unfinished at once. */
  readonly maxQueue?: number | undefined;
  readonly cacheDir?: string | undefined;
  readonly onProgress?: ((progress: LoadProgress) => void) | undefined;
  /** Receives what the user should know but is no error. The default writes it to stderr. */
  readonly onNotice?: ((message: string) => void) | undefined;
}
