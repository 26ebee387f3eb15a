import { abortable } from '../core/abort.js';
import { asKevError, KevError } from '../core/errors.js';
import type { LoadOptions, LoadProgress } from '../core/options.js';
import { byteSize } from '../core/wording.js';
import { Decider } from '../runtime/decider.js';
import { MCP_LIMITS } from './limits.js';

export interface LoadHooks {
  /** Runs before each attempt to load the model. */
  beforeLoad(signal: AbortSignal): Promise<void>;
  onLoadFailure(error: KevError): void;
}

/** The model, which loads while the host is already being answered. After a failure, the next call loads it again. */
export class LoadingModel {
  private readonly stopper = new AbortController();
  private loading: Promise<Decider> | undefined;
  private progress: LoadProgress = { phase: 'reading' };

  constructor(
    private readonly options: LoadOptions,
    private readonly hooks: LoadHooks,
  ) {
    this.start();
  }

  async ready(signal: AbortSignal): Promise<Decider> {
    let timer: NodeJS.Timeout | undefined;
    const tooSlow = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(this.stillLoading()), MCP_LIMITS.loadingWaitMs);
    });
    return abortable(Promise.race([this.start(), tooSlow]), signal).finally(() => clearTimeout(timer));
  }

  async close(): Promise<void> {
    this.stopper.abort();
    await (await this.loading?.catch(() => undefined))?.close();
  }

  private start(): Promise<Decider> {
    if (this.loading) return this.loading;
    this.loading = this.load();
    this.loading.catch((error: KevError) => {
      this.loading = undefined;
      if (!this.stopper.signal.aborted) this.hooks.onLoadFailure(error);
    });
    return this.loading;
  }

  private async load(): Promise<Decider> {
    const { signal } = this.stopper;
    const onProgress = (progress: LoadProgress): void => {
      this.progress = progress;
      this.options.onProgress?.(progress);
    };
    try {
      await this.hooks.beforeLoad(signal);
      return await Decider.load({ ...this.options, signal, onProgress });
    } catch (failure) {
      const { code, message, details } = asKevError(failure);
      throw new KevError(code, `the model did not load: ${message}`, { details });
    }
  }

  private stillLoading(): KevError {
    const { phase, bytes = 0, totalBytes = 0 } = this.progress;
    const doing = phase === 'downloading' ? `downloading (${byteSize(bytes)} of ${byteSize(totalBytes)})` : 'loading';
    return new KevError('busy', `the model is still ${doing}; call again in a minute`);
  }
}
