import { widenHalves } from '../../../core/half.js';
import type { Tensors } from '../../../core/tensor.js';
import type { Session } from '../../../engine/onnx/session.js';
import type { Branch } from '../../common/delimited.js';
import type { Gather } from '../../common/embedded-inputs.js';
import { outputWidth, pointerLogits } from '../../common/fast-graph/blocks.js';
import { passTokensBeside } from '../../common/fast-graph/job.js';
import type { StateJob } from '../fast-runner.js';
import type { Settings } from '../settings.js';
import { floats, integers, layoutOf, positionsOf } from './pass.js';
import { Prefix, PrefixCache } from './prefix.js';
import type { DecoderSpec } from './spec.js';

export interface DecoderParts {
  readonly spec: DecoderSpec;
  readonly settings: Settings;
  readonly session: Pick<Session, 'run'>;
  readonly passTokens: number;
  readonly gather: Gather;
  turnAt(position: number): Record<'cos' | 'sin', Float32Array>;
}

/** The head's two vectors for a token. */
type Read = Record<'query' | 'key', Float32Array>;

/** Runs jobs on the graph of decoder-graph.ts, a bounded number of tokens at a time. */
export class FastDecoder {
  private readonly cache = new PrefixCache();
  private readonly empty: Prefix;

  constructor(private readonly parts: DecoderParts) {
    this.empty = Prefix.empty(parts.spec);
  }

  /** Each row's logits. Every row must read `stateTokens` of the state, and they must fit one pass or be only one. */
  async run({ state, stateTokens, goal, rows }: StateJob): Promise<number[][]> {
    const { passTokens } = this.parts;
    const branches = rows.map(({ branch }) => branch);
    const long = branches.find(({ ids }) => ids.length > passTokens);
    const start = this.cache.longest(state.subarray(0, goal)) ?? this.empty;
    let prefix = start;
    const limit = passTokensBeside(stateTokens, passTokens);
    while (stateTokens - prefix.tokens > limit) ({ prefix } = await this.pass(prefix, state, limit, [], []));

    const trunk = Math.max(0, stateTokens - prefix.tokens);
    const packed = long ? [] : branches;
    let row = trunk;
    const wanted = packed.flatMap((branch) => {
      const start = row;
      row += branch.ids.length;
      return readTokens(branch).map((token) => start + token);
    });
    const last = row > 0 ? await this.pass(prefix, state, trunk, packed, wanted) : { prefix, reads: [] };
    this.cache.keep(last.prefix, start);
    if (long) return [this.logitsOf(await this.readLong(last.prefix, state, long))];
    return packed.map((branch) => this.logitsOf(last.reads.splice(0, branch.optionEnds.length + 1)));
  }

  /** A question that is longer than a pass is read as more of the trunk. */
  private async readLong(after: Prefix, state: Int32Array, branch: Branch): Promise<Read[]> {
    const ids = Int32Array.from([...state.subarray(0, after.tokens), ...branch.ids]);
    const reads: Read[] = [];
    for (let prefix = after; prefix.tokens < ids.length; ) {
      const count = Math.min(passTokensBeside(prefix.tokens, this.parts.passTokens), ids.length - prefix.tokens);
      const rows = readTokens(branch).map((token) => after.tokens + token - prefix.tokens);
      const wanted = rows.filter((row) => row >= 0 && row < count);
      const result = await this.pass(prefix, ids, count, [], wanted);
      reads.push(...result.reads);
      prefix = result.prefix;
    }
    return reads;
  }

  /** Computes the next `trunk` tokens of `text` and then the branches, and reads the `wanted` rows. */
  private async pass(
    prefix: Prefix,
    text: Int32Array,
    trunk: number,
    branches: readonly Branch[],
    wanted: readonly number[],
  ): Promise<{ prefix: Prefix; reads: Read[] }> {
    const { spec, settings, session } = this.parts;
    const past = prefix.tokens;
    const shape = { past, trunk, questions: branches.map(({ ids }) => ids.length) };
    const ids = [text.subarray(past, past + trunk), ...branches.map((each) => each.ids)].flatMap((part) => [...part]);
    const inputs = {
      ...this.embed(Int32Array.from(ids), positionsOf(shape)),
      ...layoutOf(shape, settings.lags),
      ...prefix.inputs(),
      // onnxruntime refuses an empty batch, so a pass that reads nothing reads its first token.
      read: integers(wanted.length > 0 ? wanted : [0]),
    };
    const outputs = await session.run(inputs, ['queries', 'keys', ...(trunk > 0 ? prefix.outputNames() : [])]);
    const width = outputWidth(spec.pointerKey);
    const vector = (name: string, at: number): Float32Array =>
      outputs[name]?.data.subarray(at * width, (at + 1) * width) as Float32Array;
    return {
      prefix: trunk > 0 ? prefix.extended(text, trunk, outputs) : prefix,
      reads: wanted.map((_, at) => ({ query: vector('queries', at), key: vector('keys', at) })),
    };
  }

  private embed(ids: Int32Array, positions: readonly number[]): Tensors {
    const { settings, gather, turnAt } = this.parts;
    const halves = new Uint16Array(ids.length * settings.hiddenSize);
    gather(ids, halves);
    const pairs = settings.rotarySize / 2;
    const turns = positions.map(turnAt);
    const table = (name: 'cos' | 'sin') => {
      const data = new Float32Array(ids.length * pairs);
      for (const [row, turn] of turns.entries()) data.set(turn[name].subarray(0, pairs), row * pairs);
      return floats(data, [1, ids.length, pairs]);
    };
    return {
      hidden: floats(widenHalves(halves), [ids.length, settings.hiddenSize]),
      cos: table('cos'),
      sin: table('sin'),
    };
  }

  private logitsOf(reads: readonly Read[]): number[] {
    const keys = reads.slice(0, -1).map(({ key }) => key);
    return pointerLogits(this.parts.spec, (reads.at(-1) as Read).query, keys);
  }
}

/** Where each option closes, and then the token that decides. */
function readTokens({ ids, optionEnds }: Branch): number[] {
  return [...optionEnds, ids.length - 1];
}
