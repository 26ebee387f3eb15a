import { allFinished } from '../../core/abort.js';
import type { Engine } from '../../engine/engine.js';
import { floatsIn } from '../common/outputs.js';
import { PASS_TOKENS } from './tokens.js';
import { WIDTH } from './topic-head.js';

/** Tokens that attend only to each other. Several share a pass. */
export interface Segment {
  readonly network: 'topics' | 'reader';
  readonly ids: readonly number[];
  /** Gets this segment's part of each of the network's outputs. */
  take(outputs: readonly Float32Array[]): void;
}

/** Each network's outputs, with the values that they hold for a token. */
const OUTPUTS = { topics: { frozen: WIDTH, tuned: WIDTH }, reader: { logits: 1 } };

/** Runs segments of one network, as many to a pass as fit. */
export async function runSegments(engine: Engine, segments: readonly Segment[], hardware: string): Promise<void> {
  const passes: { segments: Segment[]; tokens: number }[] = [];
  for (const segment of segments) {
    const pass = passes.find(({ tokens }) => tokens + segment.ids.length <= PASS_TOKENS);
    if (!pass) passes.push({ segments: [segment], tokens: segment.ids.length });
    else {
      pass.segments.push(segment);
      pass.tokens += segment.ids.length;
    }
  }
  await allFinished(
    passes.map((pass) => runPass(engine, pass.segments, engine.isUnpadded ? pass.tokens : PASS_TOKENS, hardware)),
  );
}

async function runPass(engine: Engine, members: readonly Segment[], length: number, hardware: string): Promise<void> {
  // Padding is token 0, in segment 0.
  const inputs = {
    input_ids: new Int32Array(length),
    positions: new Int32Array(length),
    segments: new Int32Array(length),
  };
  let end = 0;
  const starts = members.map(({ ids }, index) => {
    inputs.input_ids.set(ids, end);
    inputs.positions.set([...ids.keys()], end);
    inputs.segments.fill(index + 1, end, end + ids.length);
    end += ids.length;
    return end - ids.length;
  });
  const taken = Object.entries(inputs).filter(([name]) =>
    engine.description.inputs.some((input) => input.name === name),
  );
  const outputs = await engine.run(
    Object.fromEntries(taken.map(([name, data]) => [name, { dtype: 'int32', shape: [1, length], data }])),
  );
  const parts = Object.entries(OUTPUTS[(members[0] as Segment).network]).map(
    ([name, width]) => [floatsIn(outputs, name, [1, length, width], end * width, hardware), width] as const,
  );
  for (const [index, { ids, take }] of members.entries()) {
    const start = starts[index] as number;
    take(parts.map(([values, width]) => values.subarray(start * width, (start + ids.length) * width)));
  }
}
