import type { Backend, Program } from '../backends/backend.js';
import { allFinished } from '../core/abort.js';
import { KevError } from '../core/errors.js';
import type { Engine } from '../engine/engine.js';
import { SupervisedWorker } from '../threads/supervised.js';
import { startLeanWorker } from '../threads/transport.js';
import { PassQueue } from './pass-queue.js';
import type { InputsWorker, Piece, SplitText } from './serve-inputs.js';
import type { Embedder, EmbedderPin, Embedding } from './types.js';
import { type Pooling, pool, unitMean } from './vectors.js';

/** A network that gives a vector for each token, and keeps the segments of its row apart. */
export interface Network extends EmbedderPin {
  readonly program: Program;
  /** A worker that calls `serveInputs`, and the plain data that its loader is given. */
  readonly inputs: { readonly script: URL; readonly options: unknown };
  /** The width of a token's vector. */
  readonly width: number;
  /** The outputs that make up a text's vector, by name. */
  readonly outputs: Readonly<Record<string, Pooling>>;
}

/** Splits texts into pieces, runs them in shared passes, and pools each text's tokens. */
export class PooledEmbedder implements Embedder {
  readonly id: string;
  readonly revision: string;
  readonly layers: number;
  readonly width: number;
  /** The most tokens in a pass. */
  readonly rowTokens: number;
  private readonly queue: PassQueue<Piece, Float32Array[]>;
  private readonly calls = new Set<Promise<unknown>>();
  private closing: Promise<void> | undefined;

  private constructor(
    private readonly network: Network,
    private readonly worker: SupervisedWorker<InputsWorker>,
    readonly engine: Engine,
    private readonly backend: Backend,
  ) {
    ({ id: this.id, revision: this.revision } = network);
    this.layers = Object.keys(network.outputs).length;
    this.width = this.layers * network.width;
    this.rowTokens = engine.description.inputs[0]?.shape.at(-1) as number;
    const passesAtOnce = backend.passesPerCall + (engine.lanes ?? 1) - 1;
    this.queue = new PassQueue(this.rowTokens, passesAtOnce, (pass) => this.runPass(pass));
  }

  static async open(network: Network, backend: Backend): Promise<PooledEmbedder> {
    const plan = { ...network.inputs, name: 'embedder', deathCode: 'internal', start: startLeanWorker } as const;
    const worker = SupervisedWorker.start<InputsWorker>(plan);
    const engine = backend.open({ ...network.program, canBeUnpadded: true });
    try {
      await allFinished<unknown>([worker, engine]);
      return new PooledEmbedder(network, await worker, await engine, backend);
    } catch (error) {
      await Promise.allSettled([worker, engine].map(async (part) => (await part).close()));
      throw error;
    }
  }

  embed(texts: readonly string[], signal?: AbortSignal): Promise<Embedding[]> {
    return this.admit(async () => this.poolTexts(await this.worker.call('split', texts, signal), signal));
  }

  /** For a caller that has the tokens already. */
  embedSplit(texts: readonly SplitText[], signal?: AbortSignal): Promise<Embedding[]> {
    return this.admit(() => this.poolTexts(texts, signal));
  }

  close(): Promise<void> {
    this.closing ??= Promise.allSettled(this.calls).then(async () => {
      await Promise.all([this.worker.close(), this.engine.close()]);
    });
    return this.closing;
  }

  private async admit(call: () => Promise<Embedding[]>): Promise<Embedding[]> {
    if (this.closing) throw new KevError('closed', 'the model is closed; load it again');
    const result = call();
    this.calls.add(result);
    return result.finally(() => this.calls.delete(result));
  }

  /** A long text's vector is the mean of its pieces', each weighted by its length. */
  private poolTexts(texts: readonly SplitText[], signal: AbortSignal | undefined): Promise<Embedding[]> {
    const all = texts.flatMap(({ pieces }) => pieces);
    return this.queue.run(all, signal).then((pooled) => {
      let end = 0;
      return texts.map(({ pieces, isCut }) => {
        const own = pooled.slice(end, end + pieces.length);
        end += pieces.length;
        const lengths = pieces.map((piece) => piece.length);
        const vector = new Float32Array(this.width);
        for (let layer = 0; layer < this.layers; layer++) {
          const ofLayer = own.map((layers) => layers[layer] as Float32Array);
          vector.set(unitMean(ofLayer, lengths), layer * this.network.width);
        }
        return { vector, isCut };
      });
    });
  }

  /** For each piece, each output's pooled vector. */
  private async runPass(pieces: readonly Piece[]): Promise<Float32Array[][]> {
    const { width, outputs } = this.network;
    const length = this.engine.isUnpadded ? pieces.reduce((sum, piece) => sum + piece.length, 0) : this.rowTokens;
    const results = await this.engine.run(await this.worker.call('tensors', { pieces, length }));
    let end = 0;
    return pieces.map((piece) => {
      const start = end;
      end += piece.length;
      return Object.entries(outputs).map(([name, pooling]) => {
        const first = start + (pooling === 'cls' ? 0 : this.worker.loaded.skippedTokens);
        const values = results[name]?.data;
        const isWhole = values instanceof Float32Array && values.length === length * width;
        const pooled = isWhole ? pool(values.subarray(first * width, end * width), width, pooling) : undefined;
        if (pooled?.every(Number.isFinite)) return pooled;
        const problem = `${this.id} gave no finite vectors on ${this.backend.hardware}`;
        throw new KevError('invalid_output', `${problem}; try other units, or --engine portable`);
      });
    });
  }
}
