import type { LoadOptions } from '../core/options.js';
import type { Logits, Step } from '../families/family.js';
import { type LoadedModel, loadModel } from '../loading/load-model.js';
import { STARTER } from '../store/catalogue.js';
import { Scheduler } from './scheduler.js';

const EMBEDDED_CHARACTERS = 16_384;

/** The starter beside a model that gives no embeddings, which taught questions need. It is loaded on first need. */
export class Minilm {
  private loading: Promise<LoadedModel & { scheduler: Scheduler<Step, Logits[]> }> | undefined;

  constructor(private readonly options: LoadOptions) {}

  load(signal?: AbortSignal) {
    const { engine, threads, cacheDir, onNotice } = this.options;
    this.loading ??= loadModel({ model: STARTER, engine, threads, cacheDir, onNotice, signal }).then(
      (model) => ({ ...model, scheduler: new Scheduler(model.runner, 0) }),
      (error) => {
        this.loading = undefined;
        throw error;
      },
    );
    return this.loading;
  }

  async embed(text: string, signal?: AbortSignal): Promise<Float32Array> {
    const { runner, encoder, scheduler } = await this.load();
    const [texts, window] = [[text.slice(0, EMBEDDED_CHARACTERS)], runner.window.tokens];
    const [state = { tokens: 0 }] = await encoder.call('encodePassages', { texts, window }, signal);
    const plan = runner.plan({ model: STARTER, state, questions: [] }, { maxTokens: window, overflow: 'truncate' });
    await scheduler.run([{ steps: plan.steps, onResult: () => undefined }], signal);
    return plan.embedding?.() as Float32Array;
  }

  async close(): Promise<void> {
    await (await this.loading?.catch(() => undefined))?.close();
  }
}
