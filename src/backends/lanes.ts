import { KevError } from '../core/errors.js';
import type { Engine } from '../engine/engine.js';

// A small network's products are too short to share well among threads, which then mostly wait for each other.
// So for throughput it is loaded several times, and each copy, or lane, takes whole passes with its share of the threads.

const MOST_LANES = 4;
/** A lane of each bundled network takes about 200 MB in all. This leaves most of the memory to others. */
const MEMORY_FOR_A_LANE = 1e9;

export function lanesFor(threads: number, memoryBytes: number): { count: number; threads: number } {
  const each = Math.ceil(threads / Math.max(1, Math.min(MOST_LANES, Math.floor(memoryBytes / MEMORY_FOR_A_LANE))));
  return { count: Math.floor(threads / each), threads: each };
}

/** Gives each pass to a free lane. Another is opened whenever a pass has to wait, until there are `count`. */
export function inLanes(first: Engine, count: number, open: () => Promise<Engine>): Engine {
  const lanes: Promise<Engine | undefined>[] = [Promise.resolve(first)];
  const idle = [first];
  const waiting: ((lane: Engine) => void)[] = [];
  const calls = new Set<Promise<unknown>>();
  let closing: Promise<void> | undefined;

  function free(lane: Engine): Engine {
    const next = waiting.shift();
    if (next) next(lane);
    else idle.push(lane);
    return lane;
  }

  async function take(): Promise<Engine> {
    // A lane that does not load costs only speed, since the others take its passes.
    if (idle.length === 0 && lanes.length < count) lanes.push(open().then(free, () => undefined));
    return idle.pop() ?? new Promise((resolve) => waiting.push(resolve));
  }

  return {
    ...first,
    lanes: count,
    async run(inputs) {
      if (closing) throw new KevError('closed', 'the model is closed; load it again');
      const call = take().then((lane) => lane.run(inputs).finally(() => free(lane)));
      calls.add(call);
      return call.finally(() => calls.delete(call));
    },
    close() {
      closing ??= Promise.allSettled(calls).then(async () => {
        await Promise.all(lanes.map(async (lane) => (await lane)?.close()));
      });
      return closing;
    },
  };
}
