import fc from 'fast-check';

/** Seeded choices (mulberry32), so that a run repeats. */
export function seeded(seed) {
  let state = seed;
  function below(count) {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return Math.floor((((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32) * count);
  }
  return {
    below,
    oneIn: (count) => below(count) === 0,
    pick: (items) => items[below(items.length)],
    /** From one to `most` results of `make`. */
    some: (most, make) => Array.from({ length: 1 + below(most) }, (_, index) => make(index)),
    sample: (arbitrary) => fc.sample(arbitrary, { seed: below(2 ** 31), numRuns: 1 })[0],
  };
}
