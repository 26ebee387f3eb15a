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
  const forceCpuNodeNames = nodesOnStoredWeights(model);
  return {
    // An empty list is refused.
    executionProviders: [{ name: 'webgpu', ...(forceCpuNodeNames.length > 0 && { forceCpuNodeNames }) }],
    // Even for a single request, weights are widened before they go to the GPU.
    graphOptimizationLevel: 'all',
  };
}

/**
 * The nodes that read weights before they are widened: those that look up embeddings, and widen the rows. On the CPU,
 * they spare the GPU a table larger than its buffers may be, and fp16, which some adapters lack.
 */
function nodesOnStoredWeights(model: Uint8Array): string[] {
  const graph = new Message(model).message(MODEL.graph);
  const stored = new Set(
    graph
      .messages(GRAPH.constants)
      .filter((tensor) => STORAGE_TYPES.includes(tensor.integer(TENSOR.type)))
      .map((tensor) => tensor.string(TENSOR.name)),
  );
  const names: string[] = [];
  for (const node of graph.messages(GRAPH.nodes)) {
    if (!node.strings(NODE.inputs).some((input) => stored.has(input))) continue;
    names.push(node.string(NODE.name));
    if (node.string(NODE.type) === 'Gather') stored.add(node.string(NODE.outputs));
  }
  return names;
}
