import { servePrograms } from '../../../engine/onnx/serve-programs.js';
import { Session } from '../../../engine/onnx/session.js';
import { heldOpen } from '../../../mlpackage/weight.js';
import { whyNotDecoder } from './check.js';
import { decoderGraph } from './decoder-graph.js';
import { FastDecoder } from './fast-decoder.js';
import { type DecoderJob, PASS_TOKENS } from './job.js';
import { recogniseDecoder } from './recognise.js';

// A Kev decoder that takes tokens instead of padded tensors, and reads a state once for all of its rows.

servePrograms({
  whyNot: whyNotDecoder,
  async open(constants, int8, plan) {
    const spec = recogniseDecoder(constants);
    const session = await Session.create(decoderGraph(spec, int8), plan);
    const decoder = new FastDecoder(
      { ...spec, embeddings: heldOpen(spec.embeddings) },
      session,
      PASS_TOKENS[plan.weights],
    );
    return { session, run: (jobs: readonly DecoderJob[]) => decoder.run(jobs) };
  },
});
