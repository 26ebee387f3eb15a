import { asKevError, KevError } from '../core/errors.js';
import type { DecideOptions } from '../core/options.js';
import { IN_FLIGHT, inOrder } from '../runtime/in-order.js';
import { checkDecideOptions } from '../runtime/options.js';

/** Each item's result or error, in order. Only an abort or a closed model ends it early. */
export function outcomesOf<Item, Result>(
  items: Iterable<Item> | AsyncIterable<Item>,
  decide: (item: Item, options: DecideOptions) => Promise<Result>,
  options: DecideOptions = {},
  maxQueue = IN_FLIGHT,
): AsyncGenerator<Result | { error: KevError }, void, undefined> {
  checkDecideOptions(options);
  checkIterable(items, 'give an array of them, or call decide for one');
  const outcomeOf = async (item: Item, signal: AbortSignal): Promise<Result | { error: KevError }> => {
    try {
      return await decide(item, { ...options, signal });
    } catch (failure) {
      const error = asKevError(failure);
      if (error.code === 'aborted' || error.code === 'closed') throw error;
      return { error };
    }
  };
  return inOrder(items, outcomeOf, { ahead: Math.min(IN_FLIGHT, maxQueue), signal: options.signal });
}

export function checkIterable(items: unknown, remedy: string): void {
  if (typeof items === 'object' && items !== null && (Symbol.iterator in items || Symbol.asyncIterator in items))
    return;
  throw new KevError('invalid_request', `the items are not iterable; ${remedy}`);
}

export async function toArray<Item>(items: Iterable<Item> | AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}
