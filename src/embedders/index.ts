import { abortable } from '../core/abort.js';
import { KevError } from '../core/errors.js';
import type { LoadOptions } from '../core/options.js';
import { quote } from '../core/wording.js';
import { DEFAULT_EMBEDDER, embedderNamed, MINILM } from '../store/catalogue.js';
import type { Embedder, EmbedderPin } from './types.js';

export type { Embedder, EmbedderPin, Embedding } from './types.js';
export { DEFAULT_EMBEDDER, MINILM };

/** The embedder to teach on when none is named. A model that is an embedder too teaches on itself. */
export function embedderFor(modelName: string): string {
  return embedderNamed(modelName)?.name ?? DEFAULT_EMBEDDER;
}

/** The embedders that work beside one model. Each is loaded when it is first asked for. */
export class Embedders {
  private readonly loading = new Map<string, Promise<Embedder>>();
  private readonly closing = new AbortController();

  /** `own` is the model's, if it is built on one. The model closes that. */
  constructor(
    private readonly options: LoadOptions,
    private readonly own?: Embedder,
  ) {}

  /** `id` is a name from the catalogue, or a Hub id with an optional `@revision`. */
  async get({ id, revision }: Pick<EmbedderPin, 'id'> & Partial<EmbedderPin>, signal?: AbortSignal): Promise<Embedder> {
    if (this.closing.signal.aborted) throw new KevError('closed', 'the model is closed; load it again');
    const name = embedderNamed(id)?.name ?? (revision && id !== MINILM ? `${id}@${revision}` : id);
    const embedder = name === this.own?.id ? this.own : await abortable(this.load(name), signal);
    if (revision === undefined || revision === embedder.revision) return embedder;
    const problem = `the taught file needs revision ${quote(revision)} of ${embedder.id}`;
    throw new KevError(
      'invalid_taught_file',
      `${problem}, and this kev-serve has ${embedder.revision}; teach it again`,
    );
  }

  /** Stops what is still loading, and waits for calls that are under way. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.allSettled([...this.loading.values()].map(async (embedder) => (await embedder).close()));
  }

  private load(name: string): Promise<Embedder> {
    const known = this.loading.get(name);
    if (known) return known;
    const loading = import('./open.js').then(({ openEmbedder }) =>
      openEmbedder(name, this.options, this.closing.signal),
    );
    this.loading.set(name, loading);
    loading.then(
      // What is taught on it will ask for it by its commit.
      ({ id, revision }) => this.loading.has(`${id}@${revision}`) || this.loading.set(`${id}@${revision}`, loading),
      () => this.loading.delete(name),
    );
    return loading;
  }
}
