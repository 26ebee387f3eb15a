// Damage that knows nothing of any one reader.

/** Where sizes, counts and indexes go wrong. */
export const EDGES = [
  ...[-2, -1, 0, 1, 2, 3, 4, 7, 8, 63, 64, 65, 127, 128, 255, 256, 65_535, 1e6, 1e8],
  ...[2 ** 31 - 1, 2 ** 31, -(2 ** 31), 2 ** 32 - 1, 2 ** 32, 2 ** 53, 2 ** 63, -(2 ** 63)],
];

const ODD_VALUES = [
  ...[null, true, false, 0.5, 5e-324, 1e-310, 1e308, -1e308],
  ...['', '1', 'NaN', '__proto__', 'constructor', '\ud800', '\0'],
  ...[[], [[]], [null], [1], {}, { toString: 0, valueOf: 0 }, { length: 2 ** 32 }],
];

/** A few edits of bytes. `words` mean something in the format. */
export function mutateBytes(random, original, words = ['\0', '\xff']) {
  let bytes = Buffer.from(original);
  random.some(4, () => {
    const at = random.below(bytes.length + 1);
    const word = Buffer.from(random.pick(words));
    const put = (piece, removed = 0) => Buffer.concat([bytes.subarray(0, at), piece, bytes.subarray(at + removed)]);
    const slice = (from) => bytes.subarray(from, from + 1 + random.below(40));
    bytes = random.pick([
      () => put(word),
      () => put(word, 1),
      () => put(word, word.length),
      () => put(Buffer.of(random.below(256)), 1),
      () => put(Buffer.of(bytes[at] ^ (1 << random.below(8))), 1),
      () => put(Buffer.of(), 1 + random.below(8)),
      () => put(slice(random.below(bytes.length))),
      // A long run shows work that grows faster than the input.
      () => put(Buffer.alloc(word.length * (random.oneIn(100) ? 100_000 : random.below(300)), word)),
      () => bytes.subarray(0, at),
    ])();
  });
  return bytes;
}

/** A few edits of plain data, which leave it JSON. `odd` adds to the values that are put in. */
export function mutateValue(random, original, odd = []) {
  const root = { value: structuredClone(original) };
  random.some(3, () => {
    const places = placesIn(root);
    const [parent, key] = random.pick(places);
    const [otherParent, otherKey] = random.pick(places);
    const value = parent[key];
    const replacements = [random.pick(EDGES), random.pick([...ODD_VALUES, ...odd]), otherParent[otherKey], [value]];
    if (parent === root || !random.oneIn(4)) parent[key] = structuredClone(random.pick(replacements));
    else if (Array.isArray(parent)) parent.splice(Number(key), 1, ...random.pick([[], [value, value]]));
    else delete parent[key];
  });
  return root.value;
}

function placesIn(value) {
  if (typeof value !== 'object' || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])]);
}
