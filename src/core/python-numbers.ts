// Kev was trained on text that Python wrote, so numbers are spelt and rounded as Python does it.

/** `repr(float)`: the shortest digits, plain from 1e-4 to below 1e16, else with a two-digit exponent. */
export function floatText(value: number): string {
  if (!Number.isFinite(value)) return value > 0 ? 'inf' : '-inf';
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const magnitude = Math.abs(value);
  if (magnitude < 1e-4 || magnitude >= 1e16) return value.toExponential().replace(/e([+-])(\d)$/, 'e$10$2');
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

/** `str(json.loads(spelling))`. */
export function numberText(spelling: string): string {
  if (/[.eE]/.test(spelling)) return floatText(Number(spelling));
  return spelling === '-0' ? '0' : spelling;
}

/** `round(value, 4)`. toFixed also rounds the exact binary value, but sends ties up instead of to even. */
export function round4(value: number): number {
  const isTie = Math.abs(value * 32) % 2 === 1;
  if (!isTie) return Number(value.toFixed(4));
  const below = Math.floor(value * 1e4);
  return (below % 2 === 0 ? below : below + 1) / 1e4;
}
