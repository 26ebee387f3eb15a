// The public types of options, and of what a model says about itself. docs/library.md is their manual.

export const COMPUTE_UNITS = ['all', 'cpu', 'cpu-gpu', 'cpu-ne'] as const;
export type ComputeUnits = (typeof COMPUTE_UNITS)[number];

export type EngineName = 'coreml' | 'portable';

/** What to do with a state that does not fit the model. */
export type Overflow = 'truncate' | 'refuse';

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
