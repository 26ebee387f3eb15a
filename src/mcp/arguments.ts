import { attempt, KevError } from '../core/errors.js';
import { ignoredFields } from '../core/ignored-fields.js';
import { parseJson } from '../core/json/parse.js';
import type { JsonObject, JsonValue } from '../core/json/value.js';
import { writeJson } from '../core/json/write.js';
import { limitExceeded } from '../core/limits.js';
import type { SetQuestions } from '../core/named-sets.js';
import type { Overflow } from '../core/options.js';
import { renderQuestions } from '../core/question-set.js';
import { invalidRequest } from '../core/request-schema.js';
import { fromJsonText } from '../core/set-states.js';
import { fewWarnings } from '../core/warnings.js';
import { formatCount, listed } from '../core/wording.js';
import { CHOICES } from '../runtime/options.js';
import { MCP_LIMITS } from './limits.js';

const invalid = (name: string, message: string) => invalidRequest([{ path: [name], message }]);

/**
 * A tool call's arguments. They are checked here, and not by the SDK, so that a fault comes with its remedy.
 *
 * Hosts and their models change calls in two ways, which are undone here. They send an object or an array as its JSON
 * text, and they fill each optional field with an empty value.
 */
export class Arguments {
  /** Of the arguments that the tool does not read. */
  readonly warnings: readonly string[];
  private readonly given: JsonObject;

  constructor(given: JsonValue, known: readonly string[]) {
    const parsed = fromJsonText(given);
    if (!(parsed instanceof Map)) throw invalid('arguments', `must be an object, with ${listed(known)}`);
    this.given = dropEmpty(parsed, ['state', 'states', 'questions']);
    this.warnings = fewWarnings(ignoredFields(parsed, [], { read: known }));
  }

  /** With `isRecord`, text that only starts like a JSON object is a fault, and not a text to decide on. */
  state(isRecord = false): JsonValue {
    const state = this.given.get('state');
    if (state === undefined) throw invalid('state', 'is missing; give the text or JSON to decide on');
    return isRecord && typeof state === 'string' && /^\s*\{\s*["']/.test(state)
      ? container(state, 'state')
      : fromJsonText(state);
  }

  states(): JsonValue[] {
    const states = container(this.given.get('states'), 'states');
    if (!Array.isArray(states)) throw invalid('states', 'must be an array of the texts or JSON values to decide on');
    if (states.length <= MCP_LIMITS.states) return states.map(fromJsonText);
    const message = `there are ${formatCount(states.length)} states, over the limit of ${formatCount(MCP_LIMITS.states)}; split them between calls`;
    throw limitExceeded('states', MCP_LIMITS.states, message);
  }

  questions(): SetQuestions {
    const questions = container(this.given.get('questions'), 'questions');
    if (questions instanceof Map) for (const [id, question] of questions) questions.set(id, restored(question));
    return { rendered: renderQuestions(questions), json: writeJson(questions) };
  }

  overflow(): Overflow | undefined {
    const given = this.given.get('overflow');
    const overflow = CHOICES.overflow.find((choice) => choice === given);
    if (overflow === given) return overflow;
    throw invalid('overflow', `must be one of ${listed(CHOICES.overflow)}, or be left out`);
  }
}

/** For a value that can only be an object or an array, so that a fault in its JSON text is named. */
function container(value: JsonValue | undefined, name: string): JsonValue {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value ?? null;
  const parsed = attempt(() => parseJson(value));
  if (parsed instanceof KevError) throw new KevError(parsed.code, `in the text of ${name}, ${parsed.message}`);
  return parsed;
}

function restored(given: JsonValue): JsonValue {
  const question = fromJsonText(given);
  if (!(question instanceof Map)) return question;
  const criteria = fromJsonText(question.get('criteria') ?? null);
  const type = question.get('type');
  if (type === 'noul' && criteria instanceof Map) dropEmpty(criteria);
  // Some models cannot write an object whose keys the schema does not name, and list the options instead.
  const isList = type === 'choice' && Array.isArray(criteria) && criteria.every((name) => typeof name === 'string');
  question.set('criteria', isList ? new Map(criteria.map((name) => [name, null])) : criteria);
  return dropEmpty(question);
}

/** It changes the object itself, since the parser remembers repeated keys by the object. */
function dropEmpty(object: JsonObject, kept: readonly string[] = []): JsonObject {
  for (const [name, value] of object) if (isEmpty(value) && !kept.includes(name)) object.delete(name);
  return object;
}

function isEmpty(value: JsonValue): boolean {
  if (typeof value === 'string') return ['', 'null', '[]', '{}'].includes(value.trim());
  return value instanceof Map ? value.size === 0 : Array.isArray(value) ? value.length === 0 : value === null;
}
