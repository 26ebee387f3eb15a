const SIZE = 624;
const SHIFT = 397;

/** CPython's `random.Random(seed)` for an integer seed: MT19937, and the draws that `shuffle` makes from it. */
export class PythonRandom {
  private readonly words = new Uint32Array(SIZE);
  private position = 0;

  constructor(seed: bigint) {
    const key: number[] = [];
    for (let rest = seed < 0n ? -seed : seed; rest > 0n || key.length === 0; rest >>= 32n) {
      key.push(Number(rest & 0xffffffffn));
    }
    const { words } = this;
    const mixed = (index: number, factor: number): number =>
      Math.imul(this.word(index - 1) ^ (this.word(index - 1) >>> 30), factor);
    words[0] = 19650218;
    for (let index = 1; index < SIZE; index++) words[index] = mixed(index, 1812433253) + index;

    let index = 1;
    const stir = (factor: number, addend: number): void => {
      words[index] = (this.word(index) ^ mixed(index, factor)) + addend;
      if (++index < SIZE) return;
      words[0] = this.word(SIZE - 1);
      index = 1;
    };
    for (let step = 0; step < Math.max(SIZE, key.length); step++) {
      stir(1664525, (key[step % key.length] as number) + (step % key.length));
    }
    for (let step = 1; step < SIZE; step++) stir(1566083941, -index);
    words[0] = 0x80000000;
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const result = [...items];
    for (let last = result.length - 1; last > 0; last--) {
      const other = this.below(last + 1);
      [result[last], result[other]] = [result[other] as Item, result[last] as Item];
    }
    return result;
  }

  /** Draws as many bits as `limit` has, until they are below it. */
  private below(limit: number): number {
    for (;;) {
      const draw = this.next() >>> Math.clz32(limit);
      if (draw < limit) return draw;
    }
  }

  private next(): number {
    const at = this.position;
    this.position = (at + 1) % SIZE;
    const joined = (this.word(at) & 0x80000000) | (this.word(at + 1) & 0x7fffffff);
    let value = this.word(at + SHIFT) ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0);
    this.words[at] = value;
    value ^= value >>> 11;
    value ^= (value << 7) & 0x9d2c5680;
    value ^= (value << 15) & 0xefc60000;
    return (value ^ (value >>> 18)) >>> 0;
  }

  private word(index: number): number {
    return this.words[index % SIZE] as number;
  }
}
