import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import type { Shape } from '../../core/tensor.js';

// Writes an ONNX model. Field numbers are from onnx.proto.

const ONNX_TYPES = {
  fp32: 1,
  uint8: 2,
  int8: 3,
  uint16: 4,
  int16: 5,
  int32: 6,
  int64: 7,
  bool: 9,
  fp16: 10,
} as const;
export type OnnxType = keyof typeof ONNX_TYPES;

const IR_VERSION = 11;
const OPSETS = { '': 23, 'com.microsoft': 1 };
const ATTRIBUTE_TYPES = { float: 1, integer: 2, text: 3, graph: 5, integers: 7 };

/** Numbers are integers unless wrapped as `{ float }`. */
export type Attributes = Readonly<
  Record<string, number | { readonly float: number } | string | readonly number[] | Fields>
>;

/** A size, or the name of one that each call sets. */
export type Dimension = number | string;

/** Bytes that onnxruntime maps from a file itself, so they never pass through JavaScript. */
export interface ExternalData {
  readonly location: string;
  readonly offset: number;
  readonly length: number;
}

class Fields {
  private readonly writer = new BinaryWriter();

  integer(number: number, value: number): this {
    this.writer.tag(number, WireType.Varint).int64(value);
    return this;
  }

  integers(number: number, values: readonly number[]): this {
    for (const value of values) this.integer(number, value);
    return this;
  }

  float(number: number, value: number): this {
    this.writer.tag(number, WireType.Bit32).float(value);
    return this;
  }

  /** Strings, bytes and nested messages. */
  add(number: number, ...values: readonly (string | Uint8Array | Fields)[]): this {
    for (const value of values) {
      this.writer.tag(number, WireType.LengthDelimited);
      if (typeof value === 'string') this.writer.string(value);
      else this.writer.bytes(value instanceof Fields ? value.finish() : value);
    }
    return this;
  }

  finish(): Uint8Array {
    return this.writer.finish();
  }
}

/** Builds a graph. Values are referred to by the names that its methods return. */
export class Graph {
  private readonly body = new Fields().add(2, 'kev');
  /** Where computed nodes go: the body, or the function of a `map`. */
  private scope = this.body;
  private readonly constantNodes = new Fields();
  private readonly constants = new Set<string>();
  private readonly flattened = new Map<string, string>();
  private names = 0;

  input(name: string, type: OnnxType, shape: readonly Dimension[]): string {
    const dimensions = shape.map((size) =>
      typeof size === 'string' ? new Fields().add(2, size) : new Fields().integer(1, size),
    );
    const tensor = new Fields().integer(1, ONNX_TYPES[type]).add(2, new Fields().add(1, ...dimensions));
    this.body.add(11, valueInfo(name, tensor));
    return name;
  }

  output(name: string, type: OnnxType, value: string): void {
    this.body.add(1, nodeFields('Identity', [value], [name], {}));
    this.body.add(12, valueInfo(name, new Fields().integer(1, ONNX_TYPES[type])));
  }

  constant(type: OnnxType, shape: Shape, data: ArrayBufferView | ExternalData): string {
    const name = this.newName();
    const tensor = new Fields().integers(1, shape).integer(2, ONNX_TYPES[type]).add(8, name);
    if (ArrayBuffer.isView(data)) tensor.add(9, new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
    else {
      const entries = Object.entries(data).map(([key, value]) => new Fields().add(1, key).add(2, String(value)));
      tensor.add(13, ...entries).integer(14, 1);
    }
    this.body.add(5, tensor);
    this.constants.add(name);
    return name;
  }

  /** The int64 vector that ONNX wants for shapes, axes and indexes. */
  integers(values: readonly number[]): string {
    return this.constant('int64', [values.length], BigInt64Array.from(values, BigInt));
  }

  scalar(value: number): string {
    return this.constant('fp32', [], Float32Array.of(value));
  }

  /** `type` may name a domain, as in `com.microsoft.QuickGelu`. */
  node(type: string, inputs: readonly string[], attributes: Attributes = {}): string {
    return this.nodes(type, inputs, 1, attributes)[0] as string;
  }

  /** A node with several outputs. */
  nodes(type: string, inputs: readonly string[], count: number, attributes: Attributes = {}): string[] {
    const outputs = Array.from({ length: count }, () => this.newName());
    const isConstant = inputs.every((input) => this.constants.has(input));
    if (isConstant) for (const output of outputs) this.constants.add(output);
    (isConstant ? this.constantNodes : this.scope).add(1, nodeFields(type, inputs, outputs, attributes));
    return outputs;
  }

  /** Applies `each` to the first tensors of these sequences, then to the second ones, and so on. It gives sequences too. */
  map(
    sequences: readonly string[],
    inputTypes: readonly OnnxType[],
    outputTypes: readonly OnnxType[],
    each: (tensors: string[]) => string[],
  ): string[] {
    const infos = (names: string[], types: readonly OnnxType[]): Fields[] =>
      types.map((type, at) => valueInfo(names[at] as string, new Fields().integer(1, ONNX_TYPES[type])));
    const inputs = sequences.map(() => this.newName());
    const body = new Fields().add(2, this.newName()).add(11, ...infos(inputs, inputTypes));
    this.scope = body;
    body.add(12, ...infos(each(inputs), outputTypes));
    this.scope = this.body;
    return this.nodes('SequenceMap', sequences, outputTypes.length, { body });
  }

  cast(value: string, type: OnnxType): string {
    return this.node('Cast', [value], { to: ONNX_TYPES[type] });
  }

  reshape(value: string, shape: readonly number[]): string {
    return this.node('Reshape', [value, this.integers(shape)]);
  }

  /** As [rows, width], where `width` is its last size. Asking again gives the same name, so work on it can be shared. */
  rows(value: string, width: number): string {
    const rows = this.flattened.get(value) ?? this.reshape(value, [-1, width]);
    this.flattened.set(value, rows);
    return rows;
  }

  transpose(value: string, perm: readonly number[]): string {
    return this.node('Transpose', [value], { perm });
  }

  finish(): Uint8Array {
    const opsets = Object.entries(OPSETS).map(([domain, version]) => new Fields().add(1, domain).integer(2, version));
    // onnxruntime runs a node's later-listed inputs first. Listed first, each weight is widened just before its use.
    const body = Buffer.concat([this.constantNodes.finish(), this.body.finish()]);
    return new Fields()
      .integer(1, IR_VERSION)
      .add(7, body)
      .add(8, ...opsets)
      .finish();
  }

  // No ML Program name holds a colon, so these cannot collide with an input or output.
  private newName(): string {
    return `:${this.names++}`;
  }
}

function valueInfo(name: string, tensorType: Fields): Fields {
  return new Fields().add(1, name).add(2, new Fields().add(1, tensorType));
}

function nodeFields(
  type: string,
  inputs: readonly string[],
  outputs: readonly string[],
  attributes: Attributes,
): Fields {
  const dot = type.lastIndexOf('.');
  return new Fields()
    .add(1, ...inputs)
    .add(2, ...outputs)
    .add(3, outputs[0] ?? '')
    .add(4, type.slice(dot + 1))
    .add(5, ...Object.entries(attributes).map(([name, value]) => attributeFields(name, value)))
    .add(7, type.slice(0, Math.max(dot, 0)));
}

function attributeFields(name: string, value: Attributes[string]): Fields {
  const fields = new Fields().add(1, name);
  if (typeof value === 'number') return fields.integer(3, value).integer(20, ATTRIBUTE_TYPES.integer);
  if (typeof value === 'string') return fields.add(4, value).integer(20, ATTRIBUTE_TYPES.text);
  if (value instanceof Fields) return fields.add(6, value).integer(20, ATTRIBUTE_TYPES.graph);
  if ('float' in value) return fields.float(2, value.float).integer(20, ATTRIBUTE_TYPES.float);
  return fields.integers(8, value).integer(20, ATTRIBUTE_TYPES.integers);
}
