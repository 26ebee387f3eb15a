import { expect, it } from 'vitest';
import { narrowHalf, widenHalves } from '../../dist/core/half.js';

const LARGEST = 0x7bff;
const values = widenHalves(Uint16Array.from({ length: LARGEST + 1 }, (_, bits) => bits));

it('narrows every finite half to its own bits, with either sign', () => {
  expect(values.findIndex((value, bits) => narrowHalf(value) !== bits || narrowHalf(-value) !== bits + 0x8000)).toBe(
    -1,
  );
});

it('rounds to the nearer half, and a tie to the even one', () => {
  const isWrong = (value, bits) => {
    const [middle, nudge] = [(value + values[bits + 1]) / 2, (values[bits + 1] - value) / 1000];
    const found = [middle - nudge, middle, middle + nudge].map(narrowHalf);
    return String(found) !== String([bits, bits + (bits % 2), bits + 1]);
  };
  expect(values.subarray(0, LARGEST).findIndex(isWrong)).toBe(-1);
});

it('overflows to infinity', () => {
  expect([65519, 65520, -1e9, Number.NaN].map(narrowHalf)).toEqual([LARGEST, 0x7c00, 0xfc00, 0x7e00]);
});
