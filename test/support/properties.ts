import fc from 'fast-check';

/** Checks a property with a fixed seed, so that a failure repeats. */
export function holds(property, numRuns = 300) {
  return fc.assert(property, { seed: 20261225, numRuns });
}

/** `original` with a few bytes overwritten, and perhaps cut short. */
export function damaged(original) {
  const position = fc.nat(original.length - 1);
  return fc
    .tuple(fc.array(fc.tuple(position, fc.nat(255)), { minLength: 1, maxLength: 4 }), fc.option(position, { freq: 2 }))
    .map(([edits, cut]) => {
      const bytes = Buffer.from(original);
      for (const [at, byte] of edits) bytes[at] = byte;
      return bytes.subarray(0, cut ?? bytes.length);
    });
}
