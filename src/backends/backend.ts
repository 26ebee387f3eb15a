import type { ComputeUnits, LoadPhase, Precision, ServedBy } from '../core/options.js';
import type { ModelDescription } from '../core/tensor.js';
import type { Engine } from '../engine/engine.js';
import type { ProgramPath } from '../mlpackage/package.js';

export interface Program extends ProgramPath {
  /** Throws if the program takes other tensors than its family gives. It is called before any long compile. */
  checkTensors?(description: ModelDescription): unknown;
  /** Its family can leave out the padding, if the package and the engine allow that. */
  readonly canBeUnpadded?: boolean;
  /** It is an encoder as our own tools write them, so the portable engine knows its layers. */
  readonly isEncoder?: boolean;
  /** For an encoder whose accuracy in int8 has been measured on real text. */
  readonly prefersInt8?: boolean;
  /** It is cheap enough to load once for each lane. */
  readonly isSmall?: boolean;
}

/** The passes to give an engine together. Lanes get several each, since all wait for the last of them. */
export function passesPerBatch({ passesPerCall }: Backend, { lanes }: Engine): number {
  return lanes ? 8 * lanes : passesPerCall;
}

/** An engine with its caches and checks. It opens any family's programs. */
export interface Backend {
  /** With the `graph` of a program that runs as it was exported. */
  readonly servedBy: Omit<ServedBy, 'model'>;
  /** For errors, such as "the portable engine, units cpu". */
  readonly hardware: string;
  /** What a loaded program holds in memory, for each byte of its package. */
  readonly memoryPerWeightByte: number;
  /** How many passes are worth starting together. */
  readonly passesPerCall: number;
  /** The precision of a program that `prefersInt8`, where that has a graph of its own. */
  readonly encoderPrecision?: Precision | undefined;
  /** Why a package of several functions cannot run, if it cannot. */
  readonly whyNoFunctions?: string | undefined;
  open(program: Program): Promise<Engine>;
  /**
   * Runs a family's own graph in place of the program, if this backend can and the package passes the graph's check.
   * `script` is a worker that gives that graph to `servePrograms`. The check's result is cached under `checkVersion`.
   * `facts` is plain data for that graph.
   */
  openFastGraph?<Job, Result>(
    program: ProgramPath,
    script: URL,
    checkVersion: string,
    facts?: unknown,
  ): Promise<FastEngine<Job, Result> | undefined>;
}

export interface FastEngine<Job, Result> {
  run(job: Job): Promise<Result>;
  close(): Promise<void>;
}

/** The same for every program of one model. */
export interface BackendOptions {
  readonly units: ComputeUnits;
  /** Undefined leaves it to each program. */
  readonly precision: Precision | undefined;
  readonly graph: 'auto' | 'faithful' | undefined;
  readonly threads: number;
  /** Throws if the model's files are no longer those that were loaded. */
  readonly requireUnchanged?: () => void;
  readonly cacheDir: string;
  /** Load time counts for more than pass time. */
  readonly isOneShot: boolean;
  /** Rows a second count for more than the time of one. */
  readonly throughput?: boolean | undefined;
  /** The caller moves to the portable engine if Core ML fails, so errors need not suggest that. */
  readonly hasFallback?: boolean;
  readonly signal: AbortSignal;
  readonly onPhase: (phase: LoadPhase) => void;
  readonly notify: (message: string) => void;
}
