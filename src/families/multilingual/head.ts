import { Safetensors } from '../../embedders/bert/safetensors.js';
import { dot, unitMean, weightedSum } from '../../embedders/vectors.js';
import type { Logits } from '../family.js';

// From unit vectors to logits. tools/encoders/head.py is the same in PyTorch, and explains it.

const [GAIN, NEARNESS] = [8, 15];
/** The widest gap between the logits of a question about a fact: at most 65% for a yes or a no. */
const FACT_SPREAD = 0.6;

type Vector = Float32Array;

/** One question, ready for any state's vector. */
export type Judge = (state: Vector) => Logits;

export async function readHead(path: string, width: number) {
  const file = await Safetensors.open(path);
  try {
    return headWith(file, width);
  } finally {
    await file.close();
  }
}

function headWith(file: Safetensors, width: number) {
  function linear(name: string): (input: Vector) => Vector {
    const bias = file.floats(`${name}.bias`);
    const rows = Array.from(bias, (_, row) => file.floatRows(`${name}.weight`, row, 1));
    return (input) => bias.map((start, row) => start + dot(rows[row] as Vector, input));
  }
  const [traits, role, weights] = [linear('traits'), linear('role'), linear('weights')];
  const [gateHidden, gateOutput] = [linear('gate.0'), linear('gate.2')];
  const [centre, mixes] = [file.floats('centre', [width]), file.floats('mix', [2, 2])];
  const direction = (vector: Vector): Vector => unitMean([vector, centre], [1, -1]);
  const gained = (...vectors: Vector[]): number[] => vectors.flatMap((each) => [...weightedSum([each], [GAIN])]);

  return (given: Vector | undefined, options: readonly Vector[], isYesNo: boolean): Judge => {
    const instruction = given ?? new Float32Array(width);
    const mean = weightedSum(options, Array(options.length).fill(1 / options.length));
    const gateInputs = Float32Array.of(...gained(instruction, mean), Math.hypot(...mean), Number(isYesNo));
    const canJudge = (gateOutput(gateHidden(gateInputs).map(Math.tanh))[0] as number) > 0;

    const [headShare = 0, cosineShare = 0] = mixes.subarray(isYesNo ? 2 : 0);
    const scorers = options.map((option, index) => {
      const place = (2 * index) / Math.max(options.length - 1, 1) - 1;
      const words = gained(weightedSum([option, mean], [1, -1]), mean, instruction);
      const own = weights(
        role(Float32Array.of(...words, place, place ** 2, Number(isYesNo))).map((x) => Math.max(x, 0)),
      );
      const [byOption = 0, byInstruction = 0, bias = 0] = own.subarray(-3);
      const aim = weightedSum(
        [direction(option), direction(instruction)],
        [2 / (1 + Math.exp(-byOption)), byInstruction],
      );
      return { option, aim, bias, byTrait: own.subarray(0, -3) };
    });

    return (state) => {
      const [towards, traitValues] = [direction(state), traits(weightedSum([state], [GAIN])).map(Math.tanh)];
      const logits = scorers.map(
        ({ option, aim, bias, byTrait }) =>
          headShare * (NEARNESS * dot(aim, towards) + bias + dot(byTrait, traitValues)) +
          cosineShare * NEARNESS * dot(option, state),
      );
      if (canJudge) return logits;
      const spread = Math.max(Math.max(...logits) - Math.min(...logits), 1e-6);
      return logits.map((logit) => (logit * FACT_SPREAD * Math.tanh(spread / 2)) / spread);
    };
  };
}
