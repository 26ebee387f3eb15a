// Weights in fewer bits. Both functions give undefined if a value is not finite, or too large for fp16.

const LARGEST_HALF = 65_504;
/** Some hardware flushes smaller fp16 numbers to zero. */
const SMALLEST_NORMAL_HALF = 2 ** -14;

/** The nearest fp16 values, as bits. It works on the bits because a model has up to 85 million of them. */
export function toHalves(values: Float32Array): Uint16Array | undefined {
  const bits = new Int32Array(values.buffer, values.byteOffset, values.length);
  const halves = new Uint16Array(values.length);
  for (let at = 0; at < values.length; at++) {
    const size = Math.abs(values[at] as number);
    if (!(size <= LARGEST_HALF)) return undefined;
    const word = bits[at] as number;
    // The exponent's bias changes from 127 to 15, and a tie rounds to the even value.
    const normal = ((word & 0x7fffffff) - (112 << 23) + 0xfff + ((word >> 13) & 1)) >> 13;
    halves[at] = ((word >>> 16) & 0x8000) | (size < SMALLEST_NORMAL_HALF ? Math.round(size * 2 ** 24) : normal);
  }
  return halves;
}

/** int8 values, and for each row the scale that they are to be multiplied by. */
export function toInt8(values: Float32Array, width: number): { data: Int8Array; scales: Float32Array } | undefined {
  const data = new Int8Array(values.length);
  const scales = new Float32Array(values.length / width);
  for (let row = 0, start = 0; start < values.length; row++, start += width) {
    let largest = 0;
    for (let at = start; at < start + width; at++) largest = Math.max(largest, Math.abs(values[at] as number));
    if (!(largest <= LARGEST_HALF)) return undefined;
    const scale = Math.max(largest / 127, SMALLEST_NORMAL_HALF);
    scales[row] = scale;
    for (let at = start; at < start + width; at++) data[at] = Math.floor((values[at] as number) / scale + 0.5);
  }
  return { data, scales };
}
