import { onAbort, throwIfAborted } from '../core/abort.js';

// Calls to one worker share its thread by turns. A call is known by its signal.

interface Place {
  readonly arrival: number;
  readonly size: number;
}

const TURN_MS = 5;
const MOST_LEAD_MS = 50;
/** Calls below this size count as equal, and so keep their order. */
const SMALL = 1024;
/** Of a small step that has no signal. */
const UNKNOWN: Place = { arrival: -1, size: SMALL };

const places = new WeakMap<AbortSignal, Place>();
const waiting = new Set<Place & { resume(): void }>();
let arrivals = 0;
let turnEnd = 0;
let isTurnComing = false;
/** How much longer the oldest calls have worked than the smallest. */
let oldestLeadMs = 0;
let wasOldest = false;

/** Waits for a call's first turn. `size` is that of its input, in characters. */
export function firstTurn(signal: AbortSignal, size: number): Promise<void> {
  places.set(signal, { arrival: arrivals++, size: Math.max(size, SMALL) });
  return nextTurn(signal);
}

function isTurnOver(): boolean {
  return performance.now() >= turnEnd;
}

/** Lets other calls work if this one's turn is over. Throws as soon as the call is aborted. */
export async function nextTurn(signal?: AbortSignal): Promise<void> {
  if (isTurnOver()) {
    let stopListening = (): void => undefined;
    await new Promise<void>((resume) => {
      const waiter = { ...((signal && places.get(signal)) ?? UNKNOWN), resume };
      waiting.add(waiter);
      stopListening = onAbort(signal, () => waiting.delete(waiter) && resume());
      planTurn();
    });
    stopListening();
  }
  throwIfAborted(signal);
}

/** Runs work that yields wherever it may be paused. */
export async function inTurns<Result>(work: Generator<unknown, Result>, signal?: AbortSignal): Promise<Result> {
  for (;;) {
    if (isTurnOver()) await nextTurn(signal);
    const step = work.next();
    if (step.done) return step.value;
  }
}

/**
 * One turn for each round of the event loop, so that new calls and aborts are heard between any two. The oldest call
 * and the smallest share the time: a short one waits little, and few large ones are in memory at once.
 */
function planTurn(): void {
  if (isTurnComing || waiting.size === 0) return;
  isTurnComing = true;
  setImmediate(() => {
    isTurnComing = false;
    const now = performance.now();
    const lastTurnMs = now - (turnEnd - TURN_MS);
    oldestLeadMs = Math.min(Math.max(oldestLeadMs + (wasOldest ? lastTurnMs : -lastTurnMs), 0), MOST_LEAD_MS);
    wasOldest = oldestLeadMs === 0;
    let [next] = waiting;
    if (!next) return;
    for (const each of waiting) {
      if (((wasOldest ? 0 : each.size - next.size) || each.arrival - next.arrival) < 0) next = each;
    }
    waiting.delete(next);
    turnEnd = now + TURN_MS;
    next.resume();
    planTurn();
  });
}
