import { KevError } from '../errors.js';
import { LIMITS, tooDeep, tooManyValues } from '../limits.js';
import type { RequestJson } from '../request.js';
import { type FieldPath, fieldName } from '../wording.js';

/**
 * A caller's request object as JSON text. Unlike JSON.stringify it keeps Maps and bigints, and refuses by name
 * what JSON cannot hold, where that function would write `null` or `{}` in its place.
 */
export function stringifyRequest(request: unknown): string {
  const path: (string | number)[] = [];
  const ancestors = new Set<object>();
  let values = 0;

  function writeAt(step: string | number, value: unknown): string {
    path.push(step);
    const text = write(value);
    path.pop();
    return text;
  }

  function write(given: unknown): string {
    if (++values > LIMITS.jsonValues) throw tooManyValues();
    const value = hasToJson(given) ? given.toJSON() : given;
    if (value === undefined || value === null) return 'null';
    if (typeof value === 'bigint') return String(value);
    if (typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) return JSON.stringify(value);
    if (typeof value !== 'object') throw notJson(path, typeof value === 'number' ? String(value) : `a ${typeof value}`);
    if (ancestors.has(value)) throw notJson(path, 'a circular reference');
    if (path.length >= LIMITS.jsonDepth) throw tooDeep();
    ancestors.add(value);
    const text = Array.isArray(value)
      ? `[${Array.from(value, (item, index) => writeAt(index, item)).join(',')}]`
      : writeObject(value);
    ancestors.delete(value);
    return text;
  }

  function writeObject(value: object): string {
    // An option with no description is still an option.
    const keepsUndefined = path.length === 3 && path[0] === 'questions' && path[2] === 'criteria';
    const members = entriesOf(value, path)
      .filter(([, item]) => item !== undefined || keepsUndefined)
      .map(([key, item]) => `${JSON.stringify(key)}:${writeAt(key, item)}`);
    return `{${members.join(',')}}`;
  }

  return write(request);
}

/** The same in parts, for a request that has a state, questions and nothing else. */
export function stringifyParts(request: { readonly state?: unknown; readonly questions?: unknown }): RequestJson {
  const { state, questions } = request ?? {};
  if (state === undefined || questions === undefined || Object.keys(request).length !== 2) {
    return stringifyRequest(request);
  }
  // Each is written under its name, which errors give as the start of a path.
  return {
    state: stringifyRequest({ state }).slice('{"state":'.length, -1),
    questions: stringifyRequest({ questions }).slice('{"questions":'.length, -1),
  };
}

function entriesOf(value: object, path: FieldPath): [string, unknown][] {
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (kind === 'Object') return Object.entries(value);
  if (kind !== 'Map') throw notJson(path, `an instance of ${kind}`);
  return Array.from(value as Map<unknown, unknown>, ([key, item]) => {
    if (typeof key !== 'string' && typeof key !== 'number') throw notJson(path, `a Map with ${typeof key} keys`);
    return [String(key), item];
  });
}

function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return typeof (value as { toJSON?: unknown } | null | undefined)?.toJSON === 'function';
}

function notJson(path: FieldPath, what: string): KevError {
  const message = `is ${what}, which JSON cannot hold; convert it to text or plain data`;
  return new KevError('invalid_request', `${fieldName(path)} ${message}`, {
    details: { issues: [{ path: [...path], message }] },
  });
}
