/** A state or a branch, and the keys and values of as much of it as has been computed. */
export class Sequence {
  /** How many of `ids` are computed. */
  done = 0;
  /** A row for each computed token. Slot 2n holds layer n's keys, and slot 2n + 1 its values. */
  private slots: Float32Array[] = [];

  /** A branch has a `parent`: the start of a state, which comes before it in its row. */
  constructor(
    public ids: Int32Array,
    private readonly width: number,
    readonly parent?: { readonly state: Sequence; readonly tokens: number },
  ) {}

  get bytes(): number {
    return this.slots.reduce((total, slot) => total + slot.byteLength, this.ids.byteLength);
  }

  rows(slot: number, count: number): Float32Array {
    return this.slots[slot]?.subarray(0, count * this.width) ?? new Float32Array();
  }

  /** Keeps `count` more rows of each slot, from row `first` of a pass's outputs. */
  append(outputs: readonly Float32Array[], first: number, count: number): void {
    const { width } = this;
    this.slots = outputs.map((output, index) => {
      let slot = this.slots[index];
      if (!slot || slot.length < this.ids.length * width) {
        slot = new Float32Array(this.ids.length * width);
        slot.set(this.rows(index, this.done));
      }
      slot.set(output.subarray(first * width, (first + count) * width), this.done * width);
      return slot;
    });
    this.done += count;
  }
}
