import { widenHalves } from '../../../core/half.js';
import { sameShape } from '../../../core/tensor.js';
import type { Constants } from '../../../mlpackage/constants.js';
import type { Gather } from '../../common/embedded-inputs.js';
import { type Comparison, probeMaker } from '../../common/fast-graph/check.js';
import { Rope } from '../../common/rope.js';
import { type Bucket, outputShape } from '../buckets.js';
import { type BucketPass, planPasses } from '../passes.js';
import type { Settings } from '../settings.js';
import { PassTensors } from '../tensors.js';
import { decoderGraph } from './decoder-graph.js';
import { FastDecoder } from './fast-decoder.js';
import { recogniseDecoder } from './recognise.js';

const STATE_TOKENS = 30;
const QUESTION_TOKENS = [9, 5, 14];
/** Shorter than the state, so that a pass also goes on from another. */
const PASS_TOKENS = 28;

/** One pass of the package's own program: a state, and as many of three questions as it takes. */
export function comparison(constants: Constants, bucket: Bucket, settings: Settings, gather: Gather): Comparison {
  const spec = recogniseDecoder(constants, settings);
  const { ids, row } = probeMaker(settings.vocabulary);
  const stateTokens = bucket.kind === 'row' ? STATE_TOKENS : Math.min(STATE_TOKENS, bucket.stateTokens);
  const state = ids(stateTokens);
  const probes = QUESTION_TOKENS.map((length) => row(stateTokens, length, bucket.options));
  const [pass] = planPasses(probes, [bucket], settings.lane) as [BucketPass];
  return {
    fastGraph: decoderGraph(spec, settings, new Map()),
    // The program's scales are rounded to fp16, and the fast graph's are exact.
    tolerance: 5e-3,
    async faithful(session) {
      const { logits } = await session.run(new PassTensors(settings, gather).of(state, pass));
      const values = logits && sameShape(logits.shape, outputShape(bucket)) ? logits.data : [];
      return pass.rows.map(({ branch }, index) =>
        branch.optionEnds.map((_, option) => values[index * bucket.options + option] ?? Number.NaN),
      );
    },
    fast(session) {
      const rope = new Rope(settings);
      const turnAt = (position: number) => {
        const { float16, float32 } = rope.at(position);
        return bucket.kind === 'row' ? float32 : { cos: widenHalves(float16.cos), sin: widenHalves(float16.sin) };
      };
      const decoder = new FastDecoder({ spec, settings, session, passTokens: PASS_TOKENS, gather, turnAt });
      return decoder.run({ state, stateTokens, goal: stateTokens, rows: pass.rows });
    },
  };
}
