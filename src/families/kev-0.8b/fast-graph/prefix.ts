import { elementCount, type Tensor, type Tensors } from '../../../core/tensor.js';
import { outputWidth } from '../../common/fast-graph/blocks.js';
import { carriedShapes } from './linear-attention.js';
import { floats } from './pass.js';
import type { DecoderSpec } from './spec.js';

/** A full attention's keys or values, with room for every token of the text that is being read. */
interface Rows {
  readonly slot: number;
  readonly width: number;
  readonly data: Float32Array;
}

/** All that the decoder knows after the first `tokens` of `ids`. Linear attention cannot go back to fewer. */
export class Prefix {
  static empty({ layers }: DecoderSpec): Prefix {
    const rows: Rows[] = [];
    const carried = new Map<number, Tensor>();
    for (const [index, { attention }] of layers.entries()) {
      for (const part of [0, 1] as const) {
        const slot = 2 * index + part;
        if (attention.kind === 'full') rows.push({ slot, width: outputWidth(attention.key), data: new Float32Array() });
        else {
          const shape = carriedShapes(attention)[part];
          carried.set(slot, floats(new Float32Array(elementCount(shape)), shape));
        }
      }
    }
    return new Prefix(new Int32Array(), 0, rows, carried);
  }

  private constructor(
    private readonly ids: Int32Array,
    readonly tokens: number,
    private readonly rows: readonly Rows[],
    private readonly carried: ReadonlyMap<number, Tensor>,
  ) {}

  get bytes(): number {
    return [...this.rows, ...this.carried.values()].reduce((total, { data }) => total + data.byteLength, 0);
  }

  /** Whether its text has been read to the end. */
  get isWhole(): boolean {
    return this.tokens === this.ids.length;
  }

  starts(ids: Int32Array): boolean {
    return this.tokens <= ids.length && agree(this.ids, ids, this.tokens);
  }

  inputs(): Tensors {
    const inputs: Record<string, Tensor> = {};
    for (const [slot, tensor] of this.carried) inputs[`carried_${slot}`] = tensor;
    for (const { slot, width, data } of this.rows) {
      inputs[`past_${slot}`] = floats(data.subarray(0, this.tokens * width), [1, this.tokens, width]);
    }
    return inputs;
  }

  /** Those that `extended` needs. */
  outputNames(): string[] {
    return [
      ...this.rows.map(({ slot }) => `new_${slot}`),
      ...Array.from(this.carried.keys(), (slot) => `carry_${slot}`),
    ];
  }

  /** After a pass whose trunk was the next `count` of `ids`. Prefixes of the same text share their rows. */
  extended(ids: Int32Array, count: number, outputs: Tensors): Prefix {
    const isSameText = ids.length === this.ids.length && agree(ids, this.ids, ids.length);
    const rows = this.rows.map(({ slot, width, data: before }) => {
      const data = isSameText ? before : new Float32Array(ids.length * width);
      if (!isSameText) data.set(before.subarray(0, this.tokens * width));
      data.set((outputs[`new_${slot}`] as Tensor).data.subarray(0, count * width), this.tokens * width);
      return { slot, width, data };
    });
    const carried = Array.from(this.carried.keys(), (slot) => [slot, outputs[`carry_${slot}`] as Tensor] as const);
    return new Prefix(ids, this.tokens + count, rows, new Map(carried));
  }
}

function agree(a: Int32Array, b: Int32Array, count: number): boolean {
  for (let index = count - 1; index >= 0; index--) if (a[index] !== b[index]) return false;
  return true;
}

const LIMITS = { bytes: 96 * 2 ** 20, prefixes: 64 };
/** A request's questions may take several jobs, with another request's between each two. */
const ALWAYS_KEPT = 2;
/** A long state may wait many jobs for its next turn. One whose caller has left is only known by its age. */
const UNFINISHED = { count: 3, jobs: 1000 };

/** Recent states. One also serves a text that extends it, such as a conversation with a new turn. */
export class PrefixCache {
  /** Each with the job that last used it, least recent first. */
  private readonly prefixes = new Map<Prefix, number>();
  private job = 0;

  constructor(private readonly limits = LIMITS) {}

  longest(ids: Int32Array): Prefix | undefined {
    return [...this.prefixes.keys()].filter((prefix) => prefix.starts(ids)).sort((a, b) => b.tokens - a.tokens)[0];
  }

  /** Makes `prefix` the most recent, in place of the one that it grew from. The limits do not count unfinished ones. */
  keep(prefix: Prefix, replaced: Prefix): void {
    const { prefixes, limits } = this;
    prefixes.delete(replaced);
    prefixes.set(prefix, ++this.job);
    const unfinished = [...prefixes]
      .flatMap(([each, job]) => (!each.isWhole && this.job - job < UNFINISHED.jobs ? each : []))
      .slice(-UNFINISHED.count);
    const counted = [...prefixes.keys()].filter((each) => !unfinished.includes(each));
    let bytes = counted.reduce((total, each) => total + each.bytes, 0);
    for (const [at, oldest] of counted.slice(0, -ALWAYS_KEPT).entries()) {
      if (bytes <= limits.bytes && counted.length - at <= limits.prefixes) break;
      prefixes.delete(oldest);
      bytes -= oldest.bytes;
    }
  }
}
