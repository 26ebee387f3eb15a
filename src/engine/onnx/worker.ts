import { widenHalves } from '../../core/half.js';
import type { ModelDescription, Tensor, Tensors } from '../../core/tensor.js';
import { Constants } from '../../mlpackage/constants.js';
import { readPackage } from '../../mlpackage/package.js';
import { serve } from '../../threads/serve.js';
import type { DecoderJob } from '../decoder.js';
import { decoderGraph } from './decoder/decoder-graph.js';
import { FastDecoder } from './decoder/fast-decoder.js';
import { recogniseDecoder } from './decoder/recognise.js';
import { examine, type Verdict } from './examine.js';
import { int8Layout, writeInt8Weights } from './int8-weights.js';
import { Session, type WeightMode } from './session.js';
import { translate } from './translate.js';

export interface PortableOptions {
  readonly packagePath: string;
  /** Of a package with several. */
  readonly functionName?: string | undefined;
  readonly graph: Verdict['graph'];
  readonly weights: WeightMode;
  /** A file from `quantize`, for int8 precision. */
  readonly int8Path?: string | undefined;
}

/** Bounds attention's memory, and how long other requests wait. Streamed weights cost the same for any pass, so theirs are longer. */
const PASS_TOKENS: Record<WeightMode, number> = { packed: 256, streamed: 512 };

let session: Session;
let decoder: FastDecoder;

export type QuantizeJob = Pick<PortableOptions, 'packagePath' | 'functionName'> & { readonly int8Path: string };

/** The translation takes fp16 as fp32. Which array onnxruntime wants for fp16 depends on the version of Node. */
function widened(inputs: Tensors): Tensors {
  const widen = (tensor: Tensor): Tensor =>
    tensor.dtype === 'float16' ? { dtype: 'float32', shape: tensor.shape, data: widenHalves(tensor.data) } : tensor;
  return Object.fromEntries(Object.entries(inputs).map(([name, tensor]) => [name, widen(tensor)]));
}

let lastCall: Promise<unknown> = Promise.resolve();

/** A call awaits between its passes, and the next one must not slip in there. */
function inTurn<Result>(call: () => Promise<Result>): Promise<Result> {
  const result = lastCall.then(call);
  lastCall = result.catch(() => undefined);
  return result;
}

const methods = {
  examine: async (packagePath: string): Promise<Verdict> => examine(new Constants(await readPackage(packagePath))),

  async quantize({ packagePath, functionName, int8Path }: QuantizeJob): Promise<void> {
    writeInt8Weights(new Constants(await readPackage(packagePath, functionName)), int8Path);
  },

  async load({
    packagePath,
    functionName,
    graph,
    weights,
    int8Path,
  }: PortableOptions): Promise<{ description: ModelDescription; passTokens: number }> {
    const source = await readPackage(packagePath, functionName);
    const passTokens = PASS_TOKENS[weights];
    if (graph === 'fast') {
      const constants = new Constants(source);
      const spec = recogniseDecoder(constants);
      session = await Session.create(decoderGraph(spec, int8Layout(constants, int8Path)), weights);
      decoder = new FastDecoder(spec, session, passTokens);
    } else {
      session = await Session.create(translate(source, { freeLength: graph === 'unpadded', int8Path }), weights);
    }
    return { description: source.description, passTokens };
  },

  runBatch: (batch: readonly Tensors[]): Promise<Tensors[]> => inTurn(() => session.runEach(batch.map(widened))),

  decode: (jobs: readonly DecoderJob[]): Promise<number[][][]> => inTurn(() => decoder.run(jobs)),

  unload: (_: undefined): Promise<void> => session.release(),
};

export type PortableWorker = typeof methods;

serve(methods);
