// The numbers in an export's settings are checked by hand: importing zod on the main thread would delay every start.

export type Rule = readonly [wanted: string, accepts: (value: number) => boolean];

export const ID: Rule = ['a whole number', (value) => Number.isSafeInteger(value) && value >= 0];
export const SIZE: Rule = ['a whole number above 0', (value) => Number.isSafeInteger(value) && value > 0];
export const EVEN_SIZE: Rule = ['an even number above 0', (value) => SIZE[1](value / 2)];
export const POSITIVE: Rule = ['a number above 0', (value) => Number.isFinite(value) && value > 0];

/** `name` has dots between its steps. */
export function valueAt(json: unknown, name: string): unknown {
  return name.split('.').reduce((value, key) => (value as Record<string, unknown> | null | undefined)?.[key], json);
}
