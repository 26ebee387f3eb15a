import { servePrograms } from '../../../engine/onnx/serve-programs.js';
import { Session } from '../../../engine/onnx/session.js';
import { EmbeddingFile } from '../../common/embedding-file.js';
import { whyNotFast } from '../../common/fast-graph/check.js';
import { PASS_TOKENS } from '../../common/fast-graph/job.js';
import { Rope } from '../../common/rope.js';
import type { FastGraphFacts, StateJob } from '../fast-runner.js';
import { comparison } from './check.js';
import { decoderGraph } from './decoder-graph.js';
import { FastDecoder } from './fast-decoder.js';
import { recogniseDecoder } from './recognise.js';

// A Qwen3.5 decoder that takes tokens instead of padded tensors, with one copy of its weights for every length.

function openEmbeddings({ embeddingsPath, settings }: FastGraphFacts): Promise<EmbeddingFile> {
  return EmbeddingFile.open(embeddingsPath, settings.vocabulary, settings.hiddenSize);
}

servePrograms({
  async whyNot(constants, plan, facts: FastGraphFacts) {
    const embeddings = await openEmbeddings(facts);
    const recognise = () => comparison(constants, facts.bucket, facts.settings, embeddings.gather.bind(embeddings));
    return whyNotFast(constants, plan, recognise).finally(() => embeddings.close());
  },
  recognise: (constants, { settings }: FastGraphFacts) => recogniseDecoder(constants, settings),
  async open(spec, int8, plan, facts: FastGraphFacts) {
    const { settings } = facts;
    const embeddings = await openEmbeddings(facts);
    const session = await Session.create(decoderGraph(spec, settings, int8), plan);
    const rope = new Rope(settings);
    const decoder = new FastDecoder({
      ...{ spec, settings, session, passTokens: PASS_TOKENS[plan.weights] },
      gather: embeddings.gather.bind(embeddings),
      turnAt: (position) => rope.at(position).float32,
    });
    return { session, run: (job: StateJob) => decoder.run(job), close: () => embeddings.close() };
  },
});
