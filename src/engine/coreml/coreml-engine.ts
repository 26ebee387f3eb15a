import { KevError } from '../../core/errors.js';
import type { ComputeUnits } from '../../core/options.js';
import type { ModelDescription, Tensors } from '../../core/tensor.js';
import type { Engine } from '../engine.js';
import type { Addon, NativeModel, PlannedOperation } from './addon.js';
import { checkInputs, toModelDescription } from './description.js';
import { coreMLFailure } from './failures.js';
import type { OsVersion } from './machine.js';

export interface CoreMLSource {
  readonly addon: Addon;
  readonly os: OsVersion;
  readonly units: ComputeUnits;
  /** A compiled model, at a path that stays the same from run to run. */
  readonly compiledPath: string;
  readonly functionName?: string | undefined;
  /** Whether that path still holds the whole model. The cache can be cleared while the model is in use. */
  readonly isIntact: () => Promise<boolean>;
  /** Wraps the first call of each kind. */
  readonly aroundFirst: (kind: CallKind, call: () => Promise<Tensors[]>) => Promise<Tensors[]>;
}

type CallKind = 'first pass' | 'first batch';

/** A short request waits for the whole call before it, and Core ML holds all of a call's tensors at once. */
export const PASSES_PER_CALL = 8;

export class CoreMLEngine implements Engine {
  readonly name = 'coreml';
  readonly units: ComputeUnits;
  readonly description: ModelDescription;

  readonly #source: CoreMLSource;
  readonly #model: NativeModel;
  #lastCall: Promise<unknown> = Promise.resolve();
  /** The call that new passes join, until it starts. */
  #nextCall: { readonly passes: Tensors[]; readonly results: Promise<Tensors[]> } | undefined;
  readonly #tried = new Set<CallKind>();
  #closing: Promise<void> | undefined;

  static async load(source: CoreMLSource): Promise<CoreMLEngine> {
    const model = await source.addon.load(source.compiledPath, source.units, source.functionName).catch((error) => {
      throw coreMLFailure('load', error, source);
    });
    try {
      return new CoreMLEngine(source, model);
    } catch (error) {
      await model.close();
      throw error;
    }
  }

  private constructor(source: CoreMLSource, model: NativeModel) {
    this.#source = source;
    this.#model = model;
    this.units = source.units;
    this.description = toModelDescription(model.description);
  }

  async run(inputs: Tensors): Promise<Tensors> {
    this.#assertOpen();
    checkInputs(this.description.inputs, inputs);
    if (!this.#nextCall || this.#nextCall.passes.length === PASSES_PER_CALL) {
      const passes: Tensors[] = [];
      this.#nextCall = { passes, results: this.#enqueue('predict', () => this.#predict(passes)) };
    }
    const { passes, results } = this.#nextCall;
    const place = passes.push(inputs) - 1;
    return (await results)[place] as Tensors;
  }

  /** Where Core ML expects to run each operation of the loaded function. Undefined before macOS 14.4. */
  async computePlan(): Promise<PlannedOperation[] | undefined> {
    this.#assertOpen();
    const { addon, compiledPath, functionName, isIntact } = this.#source;
    return this.#enqueue('plan', async () => {
      // Core ML reports a missing model by throwing on a thread of its own, which ends the process.
      if (await isIntact()) return addon.computePlan(compiledPath, this.units, functionName);
      throw new KevError('load_failed', `${compiledPath} was removed or damaged after loading; load the model again`);
    });
  }

  close(): Promise<void> {
    this.#closing ??= this.#lastCall.then(() => this.#model.close());
    return this.#closing;
  }

  #assertOpen(): void {
    if (this.#closing) throw new KevError('closed', 'the model has been closed; load it again');
  }

  #predict(passes: readonly Tensors[]): Promise<Tensors[]> {
    if (this.#nextCall?.passes === passes) this.#nextCall = undefined;
    const isBatch = passes.length > 1;
    const call = async () =>
      isBatch ? this.#model.predictBatch(passes) : [await this.#model.predict(passes[0] as Tensors)];
    const kind = isBatch ? 'first batch' : 'first pass';
    if (this.#tried.has(kind)) return call();
    this.#tried.add(kind);
    return this.#source.aroundFirst(kind, call);
  }

  /** Calls wait here and not in the addon, where each would hold one of libuv's four threads. */
  #enqueue<T>(step: 'predict' | 'plan', call: () => Promise<T>): Promise<T> {
    const result = this.#lastCall.then(call).catch((error) => {
      throw error instanceof KevError ? error : coreMLFailure(step, error, this.#source);
    });
    this.#lastCall = result.then(ignore, ignore);
    return result;
  }
}

function ignore(): void {}
