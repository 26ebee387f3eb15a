/** A hash table from strings to integers in a few flat values. Unlike a Map, it is restored without visiting its entries. */
export interface StringTable {
  /** End to end. */
  readonly keys: string;
  /** Where each key starts, and then where the last one ends. */
  readonly starts: Int32Array;
  readonly values: Int32Array;
  /** Each holds an entry's index, or EMPTY. Their number is a power of two. */
  readonly slots: Int32Array;
}

const EMPTY = -1;

export function tableOf(map: ReadonlyMap<string, number>): StringTable {
  const keys = [...map.keys()];
  const starts = new Int32Array(keys.length + 1);
  const slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * keys.length + 1))).fill(EMPTY);
  const last = slots.length - 1;
  for (const [entry, key] of keys.entries()) {
    starts[entry + 1] = (starts[entry] as number) + key.length;
    let slot = hashOf(key) & last;
    while (slots[slot] !== EMPTY) slot = (slot + 1) & last;
    slots[slot] = entry;
  }
  return { keys: keys.join(''), starts, values: Int32Array.from(map.values()), slots };
}

export function lookUp({ keys, starts, values, slots }: StringTable, key: string): number | undefined {
  const last = slots.length - 1;
  for (let slot = hashOf(key) & last; slots[slot] !== EMPTY; slot = (slot + 1) & last) {
    const entry = slots[slot] as number;
    const start = starts[entry] as number;
    if (starts[entry + 1] === start + key.length && keys.startsWith(key, start)) return values[entry];
  }
  return undefined;
}

/** FNV-1a. Its low bits mix poorly, so the high ones are folded in. */
function hashOf(key: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < key.length; at++) hash = Math.imul(hash ^ key.charCodeAt(at), 0x01000193);
  return hash ^ (hash >>> 15);
}
