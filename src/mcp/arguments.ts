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
import { fewWarnings } from '../core/warnings.js';
import { grouped, listed } from '../core/wording.js';
import { CHOICES } from '../runtime/options.js';
import { MCP_LIMITS } from './limits.js';

const invalid = (name: string, message: string) => invalidRequest([{ path: [name], message }]);

/** A tool call's arguments. They are checked here, and not by the SDK, so that a fault comes with its remedy. */
export class Arguments {
  /** Of the arguments that the tool does not read. */
  readonly warnings: readonly string[];
  private readonly given: JsonObject;

  constructor(given: JsonValue, known: readonly string[]) {
    if (!(given instanceof Map)) throw invalid('arguments', `must be an object, with ${listed(known)}`);
    this.given = given;
    this.warnings = fewWarnings(ignoredFields(given, [], { read: known }));
  }

  state(): JsonValue {
    const state = this.given.get('state');
    if (state === undefined) throw invalid('state', 'is missing; give the text or JSON to decide on');
    return state;
  }

  states(): JsonValue[] {
    const states = this.container('states');
    if (!Array.isArray(states)) throw invalid('states', 'must be an array of the texts or JSON values to decide on');
    if (states.length <= MCP_LIMITS.states) return states;
    const message = `there are ${grouped(states.length)} states, over the limit of ${grouped(MCP_LIMITS.states)}; split them between calls`;
    throw limitExceeded('states', MCP_LIMITS.states, message);
  }

  questions(): SetQuestions {
    const questions = this.container('questions');
    return { rendered: renderQuestions(questions), json: writeJson(questions) };
  }

  overflow(): Overflow | undefined {
    const given = this.given.get('overflow') ?? undefined;
    const overflow = CHOICES.overflow.find((choice) => choice === given);
    if (overflow === given) return overflow;
    throw invalid('overflow', `must be one of ${listed(CHOICES.overflow)}, or be left out`);
  }

  /** Some hosts send an object or an array as its JSON text. */
  private container(name: string): JsonValue {
    const value = this.given.get(name) ?? null;
    if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value;
    const parsed = attempt(() => parseJson(value));
    if (parsed instanceof KevError) throw new KevError(parsed.code, `in the text of ${name}, ${parsed.message}`);
    return parsed;
  }
}
