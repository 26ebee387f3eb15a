import type { LoadOptions } from '../core/options.js';
import { loadModel } from '../loading/load-model.js';
import { ModelQueue } from '../runtime/model-queue.js';
import { STARTER } from '../store/catalogue.js';
import { readingOnly } from '../tokenizer/encoder.js';
import type { RequestText } from '../tokenizer/serve-encoder.js';

/** For a request whose state is all that matters. It must ask something. */
export const NO_QUESTIONS = '{"_":{"type":"score","criteria":[null]}}';

export function stateAlone(state: string): string {
  return `{"state":${JSON.stringify(state)},"questions":${NO_QUESTIONS}}`;
}

/** The starter beside a model that gives no embeddings, which taught questions need. It is loaded on first need. */
export class Embedder {
  private loading: Promise<ModelQueue> | undefined;

  constructor(private readonly options: LoadOptions) {}

  load(signal?: AbortSignal, onlyRequest?: RequestText): Promise<ModelQueue> {
    const { engine, threads, cacheDir, onNotice } = this.options;
    // Its callers hold places in the other model's queue, so it admits none of its own.
    this.loading ??= loadModel({ model: STARTER, engine, threads, cacheDir, onNotice, signal }, onlyRequest).then(
      (model) => new ModelQueue(model, 0),
      (error) => {
        this.loading = undefined;
        throw error;
      },
    );
    return this.loading;
  }

  /** The texts start together, so the same ones always share the same passes. */
  async embed(texts: readonly string[], signal?: AbortSignal): Promise<Float32Array[]> {
    const queue = await this.load();
    const { runner, encoder } = queue.model;
    const how = readingOnly(runner.window.tokens);
    const encode = (state: string) => encoder.call('encode', { json: stateAlone(state), ...how }, signal);
    const requests = await Promise.all(texts.map(encode));
    const fit = { maxTokens: runner.window.tokens, overflow: 'truncate' } as const;
    const runs = await Promise.all(requests.map((request) => queue.ask({ ...request, questions: [] }, fit, signal)));
    return runs.map(({ embedding }) => embedding as Float32Array);
  }

  async close(): Promise<void> {
    await (await this.loading?.catch(() => undefined))?.close();
  }
}
