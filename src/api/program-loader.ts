import type { Engine } from '../engine/engine.js';
import type { Runner } from './runner.js';

/** A package, or one function of a package that has several. */
export interface Program {
  readonly packagePath: string;
  readonly functionName?: string | undefined;
}

/** An engine that has loaded nothing yet, for a model of several programs. */
export interface ProgramLoader {
  readonly servedBy: Runner['servedBy'];
  /** Names the hardware in errors. */
  readonly place: string;
  /** What a loaded program holds in memory, for each byte of its package. */
  readonly memoryPerWeightByte: number;
  /** Why a package of several functions cannot run, if it cannot. */
  readonly whyNoFunctions?: string | undefined;
  load(program: Program): Promise<Engine>;
}
