import { servePrograms } from '../../../engine/onnx/serve-programs.js';
import { Session } from '../../../engine/onnx/session.js';
import { heldOpen } from '../../../mlpackage/weight.js';
import { whyNotFast } from '../../common/fast-graph/check.js';
import { type DecoderJob, PASS_TOKENS } from '../../common/fast-graph/job.js';
import { comparison } from './check.js';
import { decoderGraph } from './decoder-graph.js';
import { FastDecoder } from './fast-decoder.js';
import { recogniseDecoder } from './recognise.js';

// A Kev decoder that takes tokens instead of padded tensors, and reads a state once for all of its rows.

servePrograms({
  whyNot: (constants, plan) => whyNotFast(constants, plan, () => comparison(constants)),
  recognise: recogniseDecoder,
  async open(spec, int8, plan) {
    const session = await Session.create(decoderGraph(spec, int8), plan);
    const decoder = new FastDecoder(
      { ...spec, embeddings: heldOpen(spec.embeddings) },
      session,
      PASS_TOKENS[plan.weights],
    );
    return { session, run: (jobs: readonly DecoderJob[]) => decoder.run(jobs) };
  },
});
