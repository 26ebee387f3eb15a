import type { InferenceSession } from 'onnxruntime-node';
import { Message } from '../../mlpackage/protobuf.js';

// Field numbers and types are from onnx.proto.
const MODEL = { graph: 7 };
const GRAPH = { nodes: 1, constants: 5 };
const NODE = { inputs: 1, outputs: 2, name: 3, type: 4 };
const TENSOR = { type: 2, name: 8 };
/** uint8, int8 and fp16. */
const STORAGE_TYPES = [2, 3, 10];

export function webGpuOptions(model: Uint8Array): InferenceSession.SessionOptions {
  const graph = new Message(model).message(MODEL.graph);
  const nodes = graph.messages(GRAPH.nodes);
  const forceCpuNodeNames = [...onStoredWeights(graph, nodes), ...nodes.filter(crashesWithoutTokens)].map((node) =>
    node.string(NODE.name),
  );
  return {
    // An empty list is refused.
    executionProviders: [{ name: 'webgpu', ...(forceCpuNodeNames.length > 0 && { forceCpuNodeNames }) }],
    // Even for a single request, weights are widened before they go to the GPU.
    graphOptimizationLevel: 'all',
  };
}

/**
 * The nodes that read weights before they are widened. Most are folded away, but not those that look up embeddings. On
 * the CPU, they spare the GPU a table that may be larger than its buffers, and fp16, which some adapters lack.
 */
function onStoredWeights(graph: Message, nodes: readonly Message[]): Message[] {
  const stored = new Set(
    graph
      .messages(GRAPH.constants)
      .filter((tensor) => STORAGE_TYPES.includes(tensor.integer(TENSOR.type)))
      .map((tensor) => tensor.string(TENSOR.name)),
  );
  const readsStored = (node: Message): boolean => node.strings(NODE.inputs).some((input) => stored.has(input));
  for (const node of nodes) {
    if (node.string(NODE.type) === 'Gather' && readsStored(node)) stored.add(node.string(NODE.outputs));
  }
  return nodes.filter(readsStored);
}

/** In onnxruntime 1.30, WebGPU's kernel crashes on a sequence of no tokens, which is what a cached state leaves. */
function crashesWithoutTokens(node: Message): boolean {
  return node.string(NODE.type) === 'LinearAttention';
}
