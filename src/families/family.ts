import type { Backend, BackendOptions } from '../backends/backend.js';
import type { ComputeUnits, Overflow, ServedBy } from '../core/options.js';
import type { EncodedRequest } from '../core/request.js';
import type { Embedder } from '../embedders/types.js';
import type { ProgramPath } from '../mlpackage/package.js';
import type { PinnedFile } from '../store/catalogue.js';
import type { ModelsIn } from '../store/model-layout.js';
import type { EncoderScript } from '../tokenizer/encoder.js';

// What a family gives to the rest of kev-serve. docs/development.md shows how to add one.

export interface Family {
  readonly modelsIn: ModelsIn;
  /** Reads what is quick to read, and loads nothing. */
  read(choice: FolderChoice): Promise<ModelFolder>;
}

export interface FolderChoice {
  readonly modelDir: string;
  /** Those that `modelsIn` was given. */
  readonly paths: readonly string[];
  /** The user's `--package`, as it was typed. */
  readonly package?: string | undefined;
  /** For a named model, the first package of the one that the name stands for. */
  readonly namedPackage?: string | undefined;
  /** Packages among `paths` that are not downloaded, with their files. There are none without `isEachPackageEnough`. */
  readonly absent?: ReadonlyMap<string, readonly PinnedFile[]> | undefined;
}

export interface ModelFolder {
  /** What the model is called when nothing names it. */
  readonly plainName: string;
  /** The first stands for the model in reports. With no stored reference, doctor checks the others by the last. */
  readonly packages: readonly [string, ...string[]];
  /** What Core ML may use unless the user says otherwise. */
  readonly units: ComputeUnits;
  readonly encoder: EncoderScript;
  /** A hash of all that decides the logits. Users' files hold it, so it must never change for the same model. */
  fingerprint(cacheRoot: string): Promise<string>;
  programs(): Promise<readonly ProgramPath[]>;
  open(backend: Backend, options: BackendOptions): Promise<Runner>;
}

/** The most that a model reads for one question, the state included. */
export interface Window {
  readonly tokens: number;
  readonly options: number;
}

export interface FitOptions {
  /** At most the window's. */
  readonly maxTokens: number;
  readonly overflow: Exclude<Overflow, 'scan'>;
  /** Rough logits will do, if the model has a quicker way to them. */
  readonly skims?: boolean;
  /** The plan's `embedding` is wanted. */
  readonly embeds?: boolean;
  /** The ids of questions that were taught on the model's former build, and should get its logits where they can. */
  readonly formerBuild?: ReadonlySet<string>;
}

/** A piece of a request that runs without interruption. */
export interface Step {
  /** What it costs. */
  readonly tokens: number;
}

export interface Plan<Work extends Step = Step> {
  /** Their results, end to end, are the logits of the request's questions. Running the last may add another. */
  readonly steps: readonly Work[];
  /** For each question, how many of the state's tokens it reads. */
  readonly stateTokensRead: readonly number[];
  readonly inputTokens: number;
  /** The program of each step, for a model that loads its programs as they are needed. */
  readonly passes?: readonly string[] | undefined;
  /** The state's unit sentence embedding: all-MiniLM-L6-v2's, which taught files depend on. It is there before any logits. */
  embedding?(): Float32Array | undefined;
  /** Whether a question of `formerBuild` could not get that build's logits. It is known once its logits are. */
  hasChanged?(questionId: string): boolean;
}

/** One value for each of a question's options. */
export type Logits = readonly number[];

/** A loaded model. An encoded request goes in, and logits come out. */
export interface Runner<Request extends EncodedRequest = EncodedRequest, Work extends Step = Step> {
  readonly window: Window;
  readonly servedBy: Omit<ServedBy, 'model'>;
  /** Whether its plans give an `embedding`. */
  readonly embedsStates?: boolean;
  /** The one that it is built on, which teaching then shares. */
  readonly embedder?: Embedder;
  /** Steps of different requests share a pass while their tokens fit this. */
  readonly batchTokens: number;
  /** Throws if the request does not fit, or has a question that the model cannot take. It runs nothing. */
  plan(request: Request, fit: FitOptions): Plan<Work>;
  /** For each step, the logits of the questions that it finishes. Calls never overlap. */
  run(steps: readonly Work[]): Promise<Logits[][]>;
  /** Loads now what `run` would load on first need. Call it before any `run`. */
  loadAll?(): Promise<void>;
  /** For timing a model that caches states: one of the same length that it has not seen. */
  unseenState?(state: Request['state'], count: number): Request['state'];
  close(): Promise<void>;
}
