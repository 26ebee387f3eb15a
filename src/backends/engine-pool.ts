import type { Engine } from '../engine/engine.js';

/** Loads engines on first need, and keeps the most recently used. Calls must not overlap; the scheduler's never do. */
export class EnginePool {
  /** The least recently used comes first. */
  private readonly loaded = new Map<string, Engine>();

  constructor(
    private readonly capacity: number,
    private readonly load: (name: string) => Promise<Engine>,
  ) {}

  async get(name: string): Promise<Engine> {
    const engine = this.loaded.get(name) ?? (await this.makeRoomAndLoad(name));
    this.loaded.delete(name);
    this.loaded.set(name, engine);
    return engine;
  }

  /** The first of these engines that would need no other to be unloaded, or else the first. */
  choose(names: readonly string[]): string {
    const isFull = this.loaded.size >= this.capacity;
    return ((isFull && names.find((name) => this.loaded.has(name))) || names[0]) as string;
  }

  async close(): Promise<void> {
    await Promise.all([...this.loaded.values()].map((engine) => engine.close()));
  }

  /** Freeing comes first, so that the bound also holds during a load. */
  private async makeRoomAndLoad(name: string): Promise<Engine> {
    const [oldest] = this.loaded;
    if (oldest && this.loaded.size >= this.capacity) {
      this.loaded.delete(oldest[0]);
      await oldest[1].close();
    }
    return this.load(name);
  }
}

const MOST_LOADED = 6;
const SHARE_OF_MEMORY = 1 / 3;

export function poolCapacity(engineBytes: number, memoryBytes: number): number {
  return Math.max(1, Math.min(MOST_LOADED, Math.floor((memoryBytes * SHARE_OF_MEMORY) / engineBytes)));
}
