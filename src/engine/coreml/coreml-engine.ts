import { KevError } from '../../core/errors.js';
import type { ComputeUnits } from '../../core/options.js';
import type { ModelDescription, Tensor, Tensors } from '../../core/tensor.js';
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
  /** It must start the pass at once, as the caller may reuse its arrays. */
  readonly aroundFirstPass?: (pass: () => Promise<Tensors>) => Promise<Tensors>;
}

export class CoreMLEngine implements Engine {
  readonly name = 'coreml';
  readonly units: ComputeUnits;
  readonly description: ModelDescription;

  readonly #source: CoreMLSource;
  readonly #model: NativeModel;
  #lastCall: Promise<unknown> = Promise.resolve();
  #unfinished = 0;
  #passes = 0;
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
    const admitted = this.#admit(inputs);
    const pass = () => this.#enqueue('predict', () => this.#model.predict(admitted));
    const { aroundFirstPass } = this.#source;
    return this.#passes++ === 0 && aroundFirstPass ? aroundFirstPass(pass) : pass();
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

  /** The caller may reuse its arrays at once. The addon copies them when a call starts, so only one that waits needs this. */
  #admit(inputs: Tensors): Tensors {
    checkInputs(this.description.inputs, inputs);
    if (this.#unfinished === 0) return inputs;
    const copy = ({ dtype, shape, data }: Tensor) => ({ dtype, shape: [...shape], data: data.slice() }) as Tensor;
    return Object.fromEntries(Object.entries(inputs).map(([name, tensor]) => [name, copy(tensor)]));
  }

  /** Calls wait here and not in the addon, where each would hold one of libuv's four threads. */
  #enqueue<T>(step: 'predict' | 'plan', call: () => Promise<T>): Promise<T> {
    const started = this.#unfinished++ === 0 ? new Promise<T>((resolve) => resolve(call())) : this.#lastCall.then(call);
    const result = started
      .finally(() => this.#unfinished--)
      .catch((error) => {
        throw error instanceof KevError ? error : coreMLFailure(step, error, this.#source);
      });
    this.#lastCall = result.then(ignore, ignore);
    return result;
  }
}

function ignore(): void {}
