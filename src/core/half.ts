/** One IEEE 754 half-precision value, from its bits. */
function widenHalf(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  if (exponent === 0) return sign * fraction * 2 ** -24;
  if (exponent === 0x1f) return fraction === 0 ? sign * Number.POSITIVE_INFINITY : Number.NaN;
  return sign * (1024 + fraction) * 2 ** (exponent - 25);
}

let table: Float32Array | undefined;

export function widenHalves(bits: Uint16Array, values: Float32Array = new Float32Array(bits.length)): Float32Array {
  table ??= new Float32Array(65536).map((_, index) => widenHalf(index));
  for (let index = 0; index < bits.length; index++) values[index] = table[bits[index] as number] as number;
  return values;
}

/** The bits of the nearest half-precision value; a tie goes to the even one. */
export function narrowHalf(value: number): number {
  if (Number.isNaN(value)) return 0x7e00;
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const size = Math.min(Math.abs(value), 2 ** 16);
  const exponent = Math.max(Math.floor(Math.log2(size)), -14);
  const steps = size * 2 ** (10 - exponent);
  const rounded = Math.round(steps);
  // Rounding up past the last step carries into the exponent, as it should.
  return sign | (((exponent + 14) << 10) + (rounded - steps === 0.5 ? rounded & ~1 : rounded));
}
