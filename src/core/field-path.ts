import type { JsonObject, JsonValue } from './json/value.js';
import { placesOf } from './names.js';

/** The steps of a name such as `annotations[0].result[0].value`. A plain name is one step. */
export function stepsOf(path: string): string[] {
  return path.replace(/\[(-?\d+)\]/g, '.$1').split('.');
}

/** The values along a path, from the object itself down, as far as they exist. */
export function valuesAlong(object: JsonObject, path: string): JsonValue[] {
  const values: JsonValue[] = [object];
  for (const step of stepsOf(path)) {
    const value = values.at(-1);
    const next =
      value instanceof Map
        ? fieldNamed(value, step)
        : Array.isArray(value) && /^-?\d+$/.test(step)
          ? value.at(Number(step))
          : undefined;
    if (next === undefined) break;
    values.push(next);
  }
  return values;
}

/** The field of this name, or else the value at this path. */
export function fieldAt(object: JsonObject, name: string): JsonValue | undefined {
  const own = fieldNamed(object, name);
  return own === undefined ? valuesAlong(object, name)[stepsOf(name).length] : own;
}

function fieldNamed(object: JsonObject, name: string): JsonValue | undefined {
  if (object.has(name)) return object.get(name);
  const names = [...object.keys()];
  const [place] = placesOf(name, names);
  return place === undefined ? undefined : object.get(names[place] as string);
}
