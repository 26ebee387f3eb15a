/** A number as it was spelt: Kev reads `1.0` and `1` differently, and integers have no size limit. */
export class JsonNumber {
  constructor(readonly text: string) {}
}

/** Objects are Maps, which keep the order of keys like "10" and treat `__proto__` as any other key. */
export type JsonObject = Map<string, JsonValue>;
export type JsonValue = null | boolean | string | JsonNumber | JsonValue[] | JsonObject;

export function isContainer(value: unknown): value is JsonValue[] | JsonObject {
  return Array.isArray(value) || value instanceof Map;
}

export function depthOf(value: JsonValue): number {
  if (!isContainer(value)) return 0;
  let deepest = 0;
  for (const item of value.values()) deepest = Math.max(deepest, depthOf(item));
  return deepest + 1;
}

/** What JSON.parse would give for the same document. */
export function toPlain(value: JsonValue): unknown {
  if (value instanceof JsonNumber) return Number(value.text);
  if (Array.isArray(value)) return value.map(toPlain);
  if (value instanceof Map) return Object.fromEntries(Array.from(value, ([key, item]) => [key, toPlain(item)]));
  return value;
}
