import type { Tool } from '@modelcontextprotocol/server';
import { KevError } from '../core/errors.js';
import { ignoredFields } from '../core/ignored-fields.js';
import { parseJson } from '../core/json/parse.js';
import type { JsonObject } from '../core/json/value.js';
import type { ServedSet, SetQuestions, Sets } from '../core/named-sets.js';
import type { Overflow } from '../core/options.js';
import { fewWarnings } from '../core/warnings.js';
import { quote } from '../core/wording.js';
import { valueRow } from '../http/rows/states.js';
import type { Decider } from '../runtime/decider.js';
import { type Asking, answerMany, answerOne } from './answering.js';
import type { Arguments } from './arguments.js';
import { decideDefinition, decideManyDefinition, setDefinition } from './definitions.js';

/** The protocol allows dots and 128 characters, but the model APIs behind common hosts do not. */
const NAME_CHARACTERS = 64;

export type Work = (decider: Decider, onProgress: (done: number, total: number) => void) => Promise<JsonObject>;

export interface DecisionTool {
  readonly definition: Tool;
  /** Checks the arguments, which needs no model. */
  prepare(given: Arguments, signal: AbortSignal): Work;
}

/** By name. `overflow` is for calls that give none. */
export function toolsFor(sets: Sets, overflow: Overflow): Map<string, DecisionTool> {
  const own = [decideTool(overflow), decideManyTool(overflow)];
  const tools = new Map(own.map((tool) => [tool.definition.name, tool]));
  for (const set of sets.all) {
    if (!set.questions) continue;
    const name = toolNameOf(set);
    const earlier = tools.get(name);
    if (earlier) {
      const owner = own.includes(earlier) ? 'kev-serve' : `the set ${quote(earlier.definition.title as string)}`;
      throw badName(set, `would be the tool ${quote(name)}, which ${owner} already has; rename its file`);
    }
    tools.set(name, setTool(name, set, set.questions, overflow));
  }
  return tools;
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
      const [whole, asking] = [given.state(), askingOf(given, questions, signal, set.temperature)];
      if (!set.columns) return (decider) => answerOne(decider, whole, asking);
      const state = parseJson(valueRow(whole, set).state);
      const warnings = fewWarnings([...asking.warnings, ...ignoredFields(whole, ['state'], { read: set.columns })]);
      return (decider) => answerOne(decider, state, { ...asking, warnings });
    },
  };
}

/** "Café tickets.v2" is `Cafe_tickets_v2`. */
function toolNameOf(set: ServedSet): string {
  const name = set.name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^\w-]+/g, '_');
  if (/[a-z\d]/i.test(name) && name.length <= NAME_CHARACTERS) return name;
  throw badName(set, `cannot name a tool; name its file with up to ${NAME_CHARACTERS} of A-Z, a-z, 0-9, _ and -`);
}

function badName({ name }: ServedSet, problem: string): KevError {
  return new KevError('invalid_question_set', `the question set ${quote(name)} ${problem}`);
}
