import { softmax } from '../../core/probabilities.js';
import type { HostWeights } from './host-weights.js';
import { blend, dot, gelu, linear, rowsIn, scalar, scaled, sigmoid, type Vector } from './vectors.js';

// The topic network's head, as in tools/starter/topic/head.py, divided into the work for a text, for a question, and
// for a question with a state.

export const WIDTH = 384;
/** Cosines differ by tenths, logits by units. */
export const COSINE_SCALE = 10;
const [READING, LOOKUP, ROLE] = [128, 64, 96];
const [UNIT_EPSILON, NORM_EPSILON] = [1e-4, 1e-5];
/** Length shifts a yes/no answer, and the shift was not trained on long states. */
const MAX_LENGTH_SEEN = 256;
const TEMPERATURE = 1.25;

/** One token's vectors from the encoder's two branches. */
export interface TokenVectors {
  readonly frozen: Vector;
  readonly tuned: Vector;
}

export interface Summary {
  /** The backbone's own sentence embedding. */
  readonly meaning: Vector;
  /** The same token vectors under learned weights, which skip framing such as "Is this about". */
  readonly focus: Vector;
  /** The tuned branch's mean. */
  readonly style: Vector;
}

export interface ReadState extends Omit<Summary, 'style'> {
  readonly tokens: readonly TokenVectors[];
  /** What makes each token's frozen vector a unit one. */
  readonly scales: readonly number[];
}

const unitScale = (vector: Vector): number => 1 / Math.sqrt(dot(vector, vector) + UNIT_EPSILON);
const unit = (vector: Vector): Vector => scaled(vector, unitScale(vector));

export interface TopicAnswer {
  readonly logits: number[];
  /** For each option, how near it is to the nearest token. It is high where the state names the option. */
  readonly mentions: number[];
  /** For each token, how near it is to the instruction or to one of these options. */
  relevance(options: readonly number[]): number[];
}

export type TopicHead = ReturnType<typeof topicHead>;

export function topicHead(weights: HostWeights) {
  const layer = (name: string, outputs: number, inputs = WIDTH) => linear(weights, `head.${name}`, inputs, outputs);
  const single = (name: string, inputs: number) => scalar(weights, `head.${name}`, inputs);
  const salience = weights('head.salience.weight', WIDTH);
  const lookupKeys = rowsIn(weights('head.lookup_key.weight', LOOKUP * WIDTH), WIDTH);
  const lookupQuery = layer('lookup_query', LOOKUP);
  const [reading, gist] = [layer('reading', READING), layer('gist', READING)];
  const [instructionProbe, optionProbe] = [layer('instruction_probe', READING), layer('option_probe', READING)];
  const [instructionMix, optionMix] = [single('instruction_mix', 4), single('option_mix', 3)];
  const instructionGate = single('instruction_gate', WIDTH);
  const [roleOfOption, roleOfPeers] = [layer('role_of_option', ROLE), layer('role_of_peers', ROLE)];
  const [roleOfInstruction, roleOfPlace] = [layer('role_of_instruction', ROLE), layer('role_of_place', ROLE, 2)];
  const [level, bias] = [single('level', ROLE), single('bias', ROLE)];
  const [matchGate, orderGate] = [single('match_gate', ROLE), single('order_gate', ROLE)];

  function pool(tokens: readonly TokenVectors[]): Omit<Summary, 'style'> {
    const frozen = tokens.map((token) => token.frozen);
    const salient = softmax(tokens.map(({ tuned }) => dot(salience, tuned)));
    return { meaning: unit(blend(frozen)), focus: unit(blend(frozen, salient)) };
  }

  return {
    readState(tokens: readonly TokenVectors[]): ReadState {
      return { ...pool(tokens), tokens, scales: tokens.map(({ frozen }) => unitScale(frozen)) };
    },

    summarize(tokens: readonly TokenVectors[]): Summary {
      const tuned = blend(tokens.map((token) => token.tuned));
      const mean = tuned.reduce((sum, value) => sum + value) / WIDTH;
      const centred = tuned.map((value) => value - mean);
      return { ...pool(tokens), style: scaled(centred, 1 / Math.sqrt(dot(centred, centred) / WIDTH + NORM_EPSILON)) };
    },

    /** Does all that depends on the question alone, and returns what answers it for a state. */
    prepare(instruction: Summary, options: readonly Summary[]): (state: ReadState) => TopicAnswer {
      // The keys' bias is the same for every token, so softmax ignores it.
      const lookup = blend(lookupKeys, scaled(lookupQuery(instruction.style), LOOKUP ** -0.5));
      const [probe, trust] = [instructionProbe(instruction.style), sigmoid(instructionGate(instruction.style))];
      const shared = [roleOfPeers(blend(options.map(({ style }) => style))), roleOfInstruction(instruction.style)];
      const placed = options.map((option, index) => {
        const place = (2 * index + 1) / options.length - 1;
        const role = blend([...shared, roleOfOption(option.style), roleOfPlace([place, place ** 2])], [1, 1, 1, 1]);
        return { option, place, role: role.map(gelu) };
      });
      const questionRole = blend(placed.map(({ role }) => role));
      const [matching, ordering] = [sigmoid(matchGate(questionRole)), sigmoid(orderGate(questionRole))];
      const terms = placed.map(({ option, place, role }) => ({
        option,
        probe: optionProbe(option.style),
        level: level(role) + ordering * place,
        bias: bias(role),
      }));

      return ({ tokens, scales, meaning, focus }) => {
        const nearness = (text: Summary): number[] =>
          tokens.map(({ frozen }, at) => COSINE_SCALE * dot(frozen, text.focus) * (scales[at] as number));
        const cosines = (text: Summary, near = nearness(text)): number[] => [
          COSINE_SCALE * dot(meaning, text.meaning),
          COSINE_SCALE * dot(focus, text.focus),
          Math.max(...near),
        ];
        const near = nearness(instruction);
        const attention = softmax(tokens.map(({ tuned }, at) => dot(lookup, tuned) + (near[at] as number) / 2));
        const attended = blend(
          tokens.map(({ tuned }) => tuned),
          attention,
        );
        const read = scaled(blend([reading(attended), gist(scaled(meaning, COSINE_SCALE))], [1, 1]), READING ** -0.5);
        const logLength = Math.log(Math.min(tokens.length, MAX_LENGTH_SEEN)) - 3;
        const evidence = trust * instructionMix([...cosines(instruction, near), logLength]) + dot(read, probe);
        const matches = terms.map(({ option }) => cosines(option));
        const logits = terms.map((term, at) => {
          const match = matching * optionMix(matches[at] as number[]) + dot(read, term.probe);
          return (match + term.level * evidence + term.bias) / TEMPERATURE;
        });
        const relevance = (chosen: readonly number[]): number[] => {
          const byOption = chosen.map((at) => nearness(options[at] as Summary));
          return near.map((value, at) => Math.max(value, ...byOption.map((values) => values[at] as number)));
        };
        return { logits, mentions: matches.map((match) => match[2] as number), relevance };
      };
    },
  };
}
