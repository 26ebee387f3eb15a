import { realpathSync } from 'node:fs';
import { parse, relative } from 'node:path';
import { elementCount } from '../../core/tensor.js';
import type { ElementType } from '../../mlpackage/program.js';
import { type Dense, numbersOf, type Quantized, type Weight } from '../../mlpackage/weight.js';
import type { Graph, OnnxType } from './graph.js';
import { Int8Products } from './int8-products.js';
import type { Int8Weight } from './int8-weights.js';

/** fp16 is computed in fp32, which is what CPUs are fast at. */
export function computeType(dtype: ElementType): OnnxType {
  return dtype === 'fp16' ? 'fp32' : dtype;
}

/** Puts a package's weights into a graph. They stay in their file, and onnxruntime widens them. */
export class WeightWriter {
  /** The folder that the graph's external data is named from. */
  dataFolder: string | undefined;
  private readonly widened = new Map<Weight, string>();
  private readonly locations = new Map<string, string>();
  private readonly products: Int8Products;

  constructor(
    private readonly graph: Graph,
    private readonly int8: ReadonlyMap<Weight, Int8Weight> = new Map(),
  ) {
    this.products = new Int8Products(graph);
  }

  /** rows × weightᵀ + bias. Gemm reads the weight as it is stored, where MatMul would need a transposed copy. */
  linear(rows: string, weight: Weight, bias: Weight | undefined): string {
    const addend = bias ? [this.value(bias)] : [];
    const small = this.int8.get(weight);
    if (!small) return this.graph.node('Gemm', [rows, this.value(weight), ...addend], { transB: 1 });
    const stored = { ...small, bytes: this.stored(small.bytes), scales: this.stored(small.scales) };
    const product = this.products.multiply(rows, weight.shape[1] as number, stored);
    // The product's own bias would be added before each row's scale is applied.
    return bias ? this.graph.node('Add', [product, ...addend]) : product;
  }

  /** The weight in its compute type. */
  value(weight: Weight): string {
    const name =
      this.widened.get(weight) ??
      (weight.kind === 'dense' ? this.widen(weight, this.stored(weight)) : this.dequantize(weight));
    this.widened.set(weight, name);
    return name;
  }

  /** Rows of a table. Only those rows are widened: a large model's embeddings would take over 500 MB as fp32. */
  gatherRows(table: Weight, indexes: string): string {
    const gather = (value: string): string => this.graph.node('Gather', [value, indexes]);
    if (table.kind === 'dense') return this.widen(table, gather(this.stored(table)));
    const { data, scale, offset } = table;
    const isPerRow = scale.shape[0] === data.shape[0] && elementCount(scale.shape) === data.shape[0];
    if (!isPerRow) return gather(this.value(table));
    const rowsOf = (part: Dense): string => {
      const stored = elementCount(part.shape) === 1 ? this.stored({ ...part, shape: [] }) : gather(this.stored(part));
      return this.graph.cast(stored, 'fp32');
    };
    const centred = offset ? this.graph.node('Sub', [rowsOf(data), rowsOf(offset)]) : rowsOf(data);
    return this.graph.node('Mul', [centred, rowsOf(scale)]);
  }

  /** The weight as the file holds it. */
  stored({ dtype, shape, data }: Dense): string {
    if (data instanceof Uint8Array) return this.graph.constant(dtype, shape, data);
    return this.graph.constant(dtype, shape, {
      location: this.locationOf(data.path),
      offset: data.offset,
      length: data.length,
    });
  }

  private widen({ dtype }: Dense, stored: string): string {
    return dtype === 'fp16' ? this.graph.cast(stored, 'fp32') : stored;
  }

  /** One node where it can be: onnxruntime keeps every intermediate of a folded constant until it has folded them all. */
  private dequantize(weight: Quantized): string {
    const { data, scale, offset } = weight;
    const blocks = data.shape.map((size, axis) => size / (scale.shape[axis] ?? 1));
    const varying = scale.shape.flatMap((size, axis) => (size > 1 ? [axis] : []));
    const blocked = blocks.flatMap((size, axis) => (size > 1 ? [axis] : []));
    const hasOffset = offset !== undefined && numbersOf(offset).some((value) => value !== 0);
    const offsetFits =
      !hasOffset || (offset.dtype === data.dtype && elementCount(offset.shape) === elementCount(scale.shape));
    const emit = (shape: readonly number[], attributes: Record<string, number>): string => {
      const inputs = [
        this.stored(data),
        this.value({ ...scale, shape }),
        ...(hasOffset ? [this.stored({ ...offset, shape })] : []),
      ];
      return this.graph.node('DequantizeLinear', inputs, attributes);
    };

    if (!offsetFits || !data.dtype.endsWith('int8')) return this.dequantizeInSteps(weight);
    const [axis] = varying;
    if (axis === undefined) return emit([], {});
    if (varying.length === 1 && blocks[axis] === 1) return emit([elementCount(scale.shape)], { axis });
    if (blocked.length > 1) return this.dequantizeInSteps(weight);
    const [blockedAxis = 0] = blocked;
    return emit(scale.shape, { axis: blockedAxis, block_size: blocks[blockedAxis] as number });
  }

  private dequantizeInSteps({ data, scale, offset }: Quantized): string {
    const grid = data.shape.map((_, axis) => Math.max(scale.shape[axis] ?? 1, offset?.shape[axis] ?? 1));
    const inBlocks = (part: Dense): string => {
      const shape = part.shape.flatMap((size, axis) => {
        const blocks = Math.min(size, grid[axis] as number);
        return [blocks, size / blocks];
      });
      return this.graph.cast(this.stored({ ...part, shape }), 'fp32');
    };
    const centred = offset ? this.graph.node('Sub', [inBlocks(data), inBlocks(offset)]) : inBlocks(data);
    return this.graph.reshape(this.graph.node('Mul', [centred, inBlocks(scale)]), data.shape);
  }

  /** onnxruntime refuses links that leave the data folder, as a Hub snapshot's do, so real paths are named from the root. */
  private locationOf(path: string): string {
    let location = this.locations.get(path);
    if (location === undefined) {
      const real = realpathSync(path);
      this.dataFolder ??= parse(real).root;
      location = relative(this.dataFolder, real);
      this.locations.set(path, location);
    }
    return location;
  }
}
