import { KevError } from '../../../core/errors.js';
import type { Shape, Tensor, Tensors } from '../../../core/tensor.js';
import { formatCount } from '../../../core/wording.js';
import type { Session } from '../../../engine/onnx/session.js';
import { rowsOf } from '../../../mlpackage/weight.js';
import type { Row } from '../../common/delimited.js';
import { outputWidth, pointerLogits } from '../../common/fast-graph/blocks.js';
import { type DecoderJob, passTokensBeside } from '../../common/fast-graph/job.js';
import { type Goal, Pass } from './pass.js';
import { ropeTable } from './rope.js';
import { Sequence } from './sequence.js';
import type { DecoderSpec, Layer, RopeTable } from './spec.js';
import { StateCache } from './state-cache.js';

/** A branch, and the head's vectors at its options' ends and its last token, as passes deliver them. */
interface BranchProgress extends Goal {
  readonly optionEnds: readonly number[];
  readonly keys: Float32Array[];
  query?: Float32Array;
}

/** Runs jobs on the graph of decoder-graph.ts, a bounded number of tokens at a time. */
export class FastDecoder {
  private readonly states: StateCache;
  private readonly keyWidth: number;

  constructor(
    private readonly spec: DecoderSpec,
    private readonly session: Pick<Session, 'run'>,
    private readonly passTokens: number,
    private readonly rope = (positions: number[]): RopeTable => ropeTable(spec.ropeBase, spec.headSize, positions),
  ) {
    this.keyWidth = outputWidth((spec.layers[0] as Layer).key);
    this.states = new StateCache(this.keyWidth);
  }

  /** For each job, each row's logits. */
  async run(jobs: readonly DecoderJob[]): Promise<number[][][]> {
    const states = new Map<Sequence, Goal>();
    const readings = jobs.map(({ state: ids, stateTokens, rows }) => {
      const sequence = this.states.acquire(ids);
      states.set(sequence, { sequence, tokens: Math.max(stateTokens, states.get(sequence)?.tokens ?? 0) });
      return rows.map((row) => this.readingOf(row, sequence));
    });
    const branches = new Map(readings.flat().map((reading) => [reading.sequence, reading]));
    const limit = passTokensBeside(Math.max(...jobs.map((job) => job.stateTokens)), this.passTokens);
    const nextPass = (): Pass => Pass.towards([...states.values(), ...branches.values()], limit);
    try {
      for (let pass = nextPass(); pass.tokens > 0; pass = nextPass()) await this.compute(pass, branches);
    } finally {
      this.states.trim();
    }
    return readings.map((rows) => rows.map(({ query, keys }) => pointerLogits(this.spec, query as Float32Array, keys)));
  }

  private readingOf({ stateTokens, branch }: Row, state: Sequence): BranchProgress {
    const sequence = new Sequence(branch.ids, this.keyWidth, { state, tokens: stateTokens });
    return { sequence, tokens: branch.ids.length, optionEnds: branch.optionEnds, keys: [] };
  }

  private async compute(pass: Pass, branches: ReadonlyMap<Sequence, BranchProgress>): Promise<void> {
    const reads = pass.pieces.flatMap(({ sequence, row, count }) => {
      const reading = branches.get(sequence);
      if (!reading) return [];
      return [...reading.optionEnds, reading.tokens - 1]
        .filter((token) => token >= sequence.done && token < sequence.done + count)
        .map((token) => ({ reading, row: row + token - sequence.done, decides: token === reading.tokens - 1 }));
    });
    // onnxruntime refuses an empty batch, so a pass that reads nothing reads its first token.
    const outputs = await this.session.run(this.inputsOf(pass, reads.length > 0 ? reads.map((read) => read.row) : [0]));

    const data = (name: string): Float32Array => outputs[name]?.data as Float32Array;
    const width = outputWidth(this.spec.pointerKey);
    for (const [index, { reading, decides }] of reads.entries()) {
      const vector = data(decides ? 'queries' : 'keys').subarray(index * width, (index + 1) * width);
      if (decides) reading.query = vector;
      else reading.keys.push(vector);
    }
    const slots = Array.from({ length: 2 * this.spec.layers.length }, (_, slot) => data(`new_${slot}`));
    for (const { sequence, row, count } of pass.pieces) {
      // Nothing attends to a finished branch.
      const isFinishedBranch = sequence.done + count === branches.get(sequence)?.tokens;
      sequence.append(isFinishedBranch ? [] : slots, row, count);
    }
  }

  private inputsOf(pass: Pass, readRows: readonly number[]): Tensors {
    const { tokens, pastRows } = pass;
    const floats = (data: Float32Array, shape: Shape): Tensor => ({ dtype: 'float32', shape, data });
    const { cos, sin } = this.rope(pass.positions());
    const inputs: Record<string, Tensor> = {
      hidden: floats(this.embed(pass.ids()), [tokens, this.spec.embeddings.shape[1] as number]),
      cos: floats(cos, [tokens, this.spec.headSize / 2]),
      sin: floats(sin, [tokens, this.spec.headSize / 2]),
      mask: floats(pass.mask(), [tokens, pastRows + tokens]),
      read: { dtype: 'int32', shape: [readRows.length], data: Int32Array.from(readRows) },
    };
    for (let slot = 0; slot < 2 * this.spec.layers.length; slot++) {
      inputs[`past_${slot}`] = floats(pass.pastOf(slot), [1, pastRows, this.keyWidth]);
    }
    return inputs;
  }

  /** Reads only these tokens' rows from the weight file. */
  private embed(ids: readonly number[]): Float32Array {
    const [vocabulary, width] = this.spec.embeddings.shape as [number, number];
    const hidden = new Float32Array(ids.length * width);
    for (const [row, id] of ids.entries()) {
      if (id >= vocabulary) {
        const problem = `the tokenizer gave token ${id}, but the package has ${formatCount(vocabulary)} tokens`;
        throw new KevError('prediction_failed', `${problem}; use the tokenizer that came with the package`);
      }
      hidden.set(rowsOf(this.spec.embeddings, id, 1), row * width);
    }
    return hidden;
  }
}
