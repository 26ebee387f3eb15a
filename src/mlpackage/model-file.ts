import { KevError, messageOf } from '../core/errors.js';
import { elementCount, type ModelDescription, type TensorSpec } from '../core/tensor.js';
import { corruptPackage } from './faults.js';
import {
  type Binding,
  ELEMENT_BYTES,
  isElementType,
  type Literal,
  type NamedType,
  type Operation,
  type ProgramFunction,
  type TensorType,
} from './program.js';
import { Message } from './protobuf.js';

// Field numbers from coremltools' Model.proto, FeatureTypes.proto and MIL.proto.
const MODEL = { version: 1, description: 2, program: 502 };
const DESCRIPTION = { inputs: 1, outputs: 10, functions: 20, defaultFunction: 21, metadata: 100, userDefined: 100 };
const FUNCTION_DESCRIPTION = { name: 1, inputs: 2, outputs: 3 };
const FEATURE = { name: 1, type: 3, multiArray: 5, shape: 1, dataType: 2 };
const PROGRAM = { functions: 2 };
const FUNCTION = { inputs: 1, opset: 2, blocks: 3 };
const BLOCK = { outputs: 2, operations: 3 };
const OPERATION = { type: 1, inputs: 2, outputs: 3, attributes: 5 };
const ARGUMENT = { bindings: 1, name: 1, value: 2 };
const NAMED_TYPE = { name: 1, type: 2 };
const TYPE = { tensor: 1, dataType: 1, dimensions: 3, constantDimension: 1, size: 1 };
const VALUE = { type: 2, immediate: 3, tensor: 1, blob: 5, blobFile: 1, blobOffset: 2 };
const TENSOR = { floats: 1, ints: 2, bools: 3, strings: 4, bytes: 7, values: 1 };

/** A program's shapes and indexes are int32. */
const LARGEST_SIZE = 2 ** 31 - 1;

const FEATURE_TYPES: Record<number, TensorSpec['dtype']> = { 65552: 'float16', 65568: 'float32', 131104: 'int32' };
const DATA_TYPES: Record<number, string> = {
  1: 'bool',
  2: 'string',
  10: 'fp16',
  11: 'fp32',
  21: 'int8',
  22: 'int16',
  23: 'int32',
  25: 'int4',
  31: 'uint8',
  32: 'uint16',
  35: 'uint4',
};

/** One function of a model: the one asked for, or its default. */
export interface ModelFile {
  readonly description: ModelDescription;
  readonly main: ProgramFunction;
}

/** Reads `model.mlmodel`. Operations and types that only Core ML can run are kept, for the engine to judge. */
export function parseModelFile(bytes: Uint8Array, path: string, functionName?: string): ModelFile {
  return parse(bytes, path, (model) => {
    const name = functionName ?? defaultFunction(model);
    const description = readDescriptions(model, path).get(name);
    const main = model
      .message(MODEL.program)
      .map(PROGRAM.functions, (entry) => entry)
      .get(name);
    if (!description || !main) throw new Error(`it has no function "${name}"`);
    return { description, main: readFunction(main) };
  });
}

/** What each function takes and gives. The programs are not read. */
export function parseFunctions(bytes: Uint8Array, path: string): Map<string, ModelDescription> {
  return parse(bytes, path, (model) => readDescriptions(model, path));
}

function parse<Result>(bytes: Uint8Array, path: string, read: (model: Message) => Result): Result {
  try {
    const model = new Message(bytes);
    if (!model.has(MODEL.version) || !model.has(MODEL.description)) throw new Error('it has no description');
    if (!model.has(MODEL.program)) throw new Error('it holds no ML Program');
    return read(model);
  } catch (error) {
    if (error instanceof KevError) throw error;
    throw corruptPackage(path, `is cut or is not a Core ML model (${messageOf(error)})`);
  }
}

function defaultFunction(model: Message): string {
  return model.message(MODEL.description).string(DESCRIPTION.defaultFunction) || 'main';
}

function readDescriptions(model: Message, path: string): Map<string, ModelDescription> {
  const whole = model.message(MODEL.description);
  const entries = whole.message(DESCRIPTION.metadata).messages(DESCRIPTION.userDefined);
  const metadata = Object.fromEntries(entries.map((entry) => [entry.string(1), entry.string(2)]));
  const describe = (source: Message, fields: { inputs: number; outputs: number }): ModelDescription => {
    const features = (field: number): TensorSpec[] =>
      source
        .messages(field)
        .map((feature) => readFeature(feature, path))
        .sort((a, b) => (a.name < b.name ? -1 : 1));
    return { inputs: features(fields.inputs), outputs: features(fields.outputs), metadata };
  };
  // A model with one function describes it at the top level.
  if (!whole.has(DESCRIPTION.functions)) return new Map([[defaultFunction(model), describe(whole, DESCRIPTION)]]);
  return new Map(
    whole
      .messages(DESCRIPTION.functions)
      .map((each) => [each.string(FUNCTION_DESCRIPTION.name), describe(each, FUNCTION_DESCRIPTION)]),
  );
}

function readFeature(feature: Message, path: string): TensorSpec {
  const name = feature.string(FEATURE.name);
  const array = feature.message(FEATURE.type).message(FEATURE.multiArray);
  const dtype = FEATURE_TYPES[array.integer(FEATURE.dataType)];
  if (!dtype) {
    throw new KevError(
      'model_unsupported',
      `"${name}" in ${path} is not an int32, float16 or float32 tensor; use a Kev package`,
    );
  }
  return { name, dtype, shape: array.integers(FEATURE.shape) };
}

function readFunction(source: Message): ProgramFunction {
  const opset = source.string(FUNCTION.opset);
  const block = source.map(FUNCTION.blocks, (entry) => entry).get(opset);
  if (!block) throw new Error(`it has no block for its opset "${opset}"`);
  return {
    inputs: source.messages(FUNCTION.inputs).map(readNamedType),
    operations: block.messages(BLOCK.operations).map(readOperation),
    outputs: block.strings(BLOCK.outputs),
  };
}

function readOperation(operation: Message): Operation {
  return {
    type: operation.string(OPERATION.type),
    inputs: operation.map(OPERATION.inputs, (argument) => argument.messages(ARGUMENT.bindings).map(readBinding)),
    outputs: operation.messages(OPERATION.outputs).map(readNamedType),
    attributes: readAttributes(operation),
  };
}

/** Every operation has a `name`, which nothing reads. Skipping it shortens every start. */
function readAttributes(operation: Message): Map<string, Literal> {
  const entries = operation.messages(OPERATION.attributes).filter((entry) => entry.string(1) !== 'name');
  return new Map(entries.map((entry) => [entry.string(1), readLiteral(entry.message(2))]));
}

function readBinding(binding: Message): Binding {
  return binding.has(ARGUMENT.value) ? readLiteral(binding.message(ARGUMENT.value)) : binding.string(ARGUMENT.name);
}

function readNamedType(named: Message): NamedType {
  return { name: named.string(NAMED_TYPE.name), ...readType(named.message(NAMED_TYPE.type)) };
}

function readType(type: Message): TensorType {
  const tensor = type.message(TYPE.tensor);
  const code = tensor.integer(TYPE.dataType);
  return { dtype: DATA_TYPES[code] ?? `type ${code}`, shape: tensor.messages(TYPE.dimensions).map(readSize) };
}

function readSize(dimension: Message): number {
  if (!dimension.has(TYPE.constantDimension)) return -1;
  const size = dimension.message(TYPE.constantDimension).integer(TYPE.size);
  if (size < 0 || size > LARGEST_SIZE) throw new Error(`a tensor has an axis of size ${size}`);
  return size;
}

function readLiteral(value: Message): Literal {
  const type = readType(value.message(VALUE.type));
  if (type.shape.includes(-1)) throw new Error('a constant has no fixed size');
  if (value.has(VALUE.blob)) {
    const blob = value.message(VALUE.blob);
    return { ...type, blob: { file: blob.string(VALUE.blobFile), offset: blob.integer(VALUE.blobOffset) } };
  }
  const tensor = value.message(VALUE.immediate).message(VALUE.tensor);
  if (type.dtype === 'string') return { ...type, strings: tensor.message(TENSOR.strings).strings(TENSOR.values) };
  if (!isElementType(type.dtype)) return type;
  const bytes = immediateBytes(tensor, type.dtype);
  if (bytes.length !== elementCount(type.shape) * ELEMENT_BYTES[type.dtype]) {
    throw new Error(`a ${type.dtype}[${type.shape}] constant has ${bytes.length} bytes`);
  }
  return { ...type, bytes };
}

function immediateBytes(tensor: Message, dtype: string): Uint8Array {
  if (tensor.has(TENSOR.bools)) return Uint8Array.from(tensor.message(TENSOR.bools).integers(TENSOR.values));
  if (!tensor.has(TENSOR.ints)) {
    return tensor.message(tensor.has(TENSOR.floats) ? TENSOR.floats : TENSOR.bytes).joinedBytes(TENSOR.values);
  }
  const values = tensor.message(TENSOR.ints).integers(TENSOR.values);
  return new Uint8Array((dtype === 'int32' ? Int32Array.from(values) : Int16Array.from(values)).buffer);
}
