import { createHash } from 'node:crypto';
import type { Tool } from '@modelcontextprotocol/server';
import { ignoredFields } from '../core/ignored-fields.js';
import type { JsonObject } from '../core/json/value.js';
import type { ServedSet, SetQuestions, Sets } from '../core/named-sets.js';
import type { Overflow } from '../core/options.js';
import { stateFor } from '../core/set-states.js';
import { fewWarnings } from '../core/warnings.js';
import type { Decider } from '../runtime/decider.js';
import { type Asking, answerMany, answerOne } from './answering.js';
import type { Arguments } from './arguments.js';
import { decideDefinition, decideManyDefinition, setDefinition } from './definitions.js';

/** The model APIs behind common hosts take 64 characters and no dots, and a host adds a prefix such as `mcp__kev-serve__`. */
const NAME_CHARACTERS = 40;

export type Work = (decider: Decider, onProgress: (done: number, total: number) => void) => Promise<JsonObject>;

export interface DecisionTool {
  readonly definition: Tool;
  /** Checks the arguments, which needs no model. */
  prepare(given: Arguments, signal: AbortSignal): Work;
}

/** By name. `overflow` is for calls that give none. */
export function toolsFor(sets: Sets, overflow: Overflow): Map<string, DecisionTool> {
  const own = [decideTool(overflow), decideManyTool(overflow)];
  const ofSets = sets.all.flatMap((set) => {
    const others = [...own.map(({ definition }) => definition), ...sets.all.filter((each) => each !== set)];
    const name = toolNameOf(
      set,
      others.map(({ name }) => name),
    );
    return set.questions ? setTool(name, set, set.questions, overflow) : [];
  });
  return new Map([...own, ...ofSets].map((tool) => [tool.definition.name, tool]));
}

function askingOf(given: Arguments, questions: SetQuestions, signal: AbortSignal, temperature?: number): Asking {
  return { questions, options: { overflow: given.overflow(), temperature, signal }, warnings: given.warnings };
}

function decideTool(overflow: Overflow): DecisionTool {
  return {
    definition: decideDefinition(overflow),
    prepare(given, signal) {
      const [state, asking] = [given.state(), askingOf(given, given.questions(), signal)];
      return (decider) => answerOne(decider, state, asking);
    },
  };
}

function decideManyTool(overflow: Overflow): DecisionTool {
  return {
    definition: decideManyDefinition(overflow),
    prepare(given, signal) {
      const [states, asking] = [given.states(), askingOf(given, given.questions(), signal)];
      return (decider, onProgress) => answerMany(decider, states, asking, onProgress);
    },
  };
}

function setTool(name: string, set: ServedSet, questions: SetQuestions, overflow: Overflow): DecisionTool {
  return {
    definition: setDefinition(name, set, overflow),
    prepare(given, signal) {
      const [whole, asking] = [
        given.state(set.columns !== undefined),
        askingOf(given, questions, signal, set.temperature),
      ];
      if (!set.columns) return (decider) => answerOne(decider, whole, asking);
      const state = stateFor(whole, set);
      const warnings = fewWarnings([...asking.warnings, ...ignoredFields(whole, ['state'], { read: set.columns })]);
      return (decider) => answerOne(decider, state, { ...asking, warnings });
    },
  };
}

/**
 * "Café tickets.v2" is `Cafe_tickets_v2`. A name that is too long, has no Latin letter or digit, or is another's too
 * ends in a hash of the set's name, and so is the same at every start.
 */
function toolNameOf({ name }: ServedSet, others: readonly string[]): string {
  const plain = plainName(name);
  const isShared = others.some((other) => other === plain || (plain !== name && plainName(other) === plain));
  if (!isShared && /[a-z\d]/i.test(plain) && plain.length <= NAME_CHARACTERS) return plain;
  const hash = createHash('sha256').update(name).digest('hex').slice(0, 8);
  return `${plain.replace(/^_$/, 'set').slice(0, NAME_CHARACTERS - hash.length - 1)}_${hash}`;
}

function plainName(name: string): string {
  return name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^\w-]+/g, '_');
}
