/** A stream whose start can be looked at, any number of times, before it is read. */
export class Replay<Item> implements AsyncIterable<Item> {
  private readonly held: Item[] = [];

  constructor(private readonly source: AsyncIterator<Item>) {}

  /** Holds whatever it yields, so the caller bounds how far it looks. */
  async *peek(): AsyncGenerator<Item, void, undefined> {
    for (let at = 0; at < this.held.length || (await this.holdNext()); at++) yield this.held[at] as Item;
  }

  /** The first items, up to the one that makes `isEnough`. */
  async start(isEnough: (items: readonly Item[]) => boolean): Promise<Item[]> {
    const items: Item[] = [];
    for await (const item of this.peek()) {
      items.push(item);
      if (isEnough(items)) break;
    }
    return items;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Item, void, undefined> {
    while (this.held.length > 0 || (await this.holdNext())) yield* this.held.splice(0);
  }

  private async holdNext(): Promise<boolean> {
    const { value, done } = await this.source.next();
    if (!done) this.held.push(value);
    return !done;
  }
}
