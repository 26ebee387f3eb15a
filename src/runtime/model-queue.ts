import type { EncodedRequest } from '../core/request.js';
import type { FitOptions, Logits, Plan, Step } from '../families/family.js';
import type { LoadedModel } from '../loading/load-model.js';
import { Scheduler } from './scheduler.js';

/** What a model made of one request. */
export interface ModelRun extends Omit<Plan, 'steps' | 'embedding'> {
  readonly logits: readonly Logits[];
  readonly embedding: Float32Array | undefined;
  readonly modelMs: number;
}

/** A loaded model behind its queue. An encoded request goes in, and raw logits come out. */
export class ModelQueue extends Scheduler<Step, Logits[]> {
  constructor(
    readonly model: LoadedModel,
    capacity: number,
  ) {
    const { runner, files } = model;
    super({ batchTokens: runner.batchTokens, run: (steps) => files.pass(() => runner.run(steps)) }, capacity);
  }

  /** `onLogits` hears each question's, in order. Call it only for an admitted request. */
  async ask(
    request: EncodedRequest,
    fit: FitOptions,
    signal?: AbortSignal,
    onLogits?: (logits: Logits, stateTokensRead: number, embedding: Float32Array | undefined) => void,
  ): Promise<ModelRun> {
    const { runner, encoder } = this.model;
    const logits: Logits[] = [];
    if (request.questions.length === 0 && !runner.embedsStates) {
      return { logits, embedding: undefined, modelMs: 0, stateTokensRead: [], inputTokens: request.state.tokens };
    }
    const { steps, embedding, stateTokensRead, inputTokens, passes } = runner.plan(request, fit);
    const modelMs = await this.run(steps, signal, (finished) => {
      for (const divided of finished) {
        // Temperature is absolute, so the one that the graph has divided by is undone.
        const raw = divided.map((logit) => logit * encoder.loaded.graphTemperature);
        onLogits?.(raw, stateTokensRead[logits.length] as number, embedding?.());
        logits.push(raw);
      }
    });
    return { stateTokensRead, inputTokens, passes, logits, embedding: embedding?.(), modelMs };
  }

  /** Refuses new calls, finishes admitted ones, then frees the model. */
  override async close(): Promise<void> {
    await super.close();
    await Promise.all([this.model.runner.close(), this.model.encoder.close()]);
    this.model.files.close();
  }
}
