import { KevError } from '../core/errors.js';
import { formatCount } from '../core/wording.js';
import { checkDecideOptions } from '../runtime/options.js';
import { type PageCall, toWire } from './wire.js';

/** docs/electron.md states these to users. They bound what a page's unanswered calls can make the main process hold. */
const PAGE_LIMITS = { calls: 10_000, characters: 64_000_000, idLength: 64 } as const;

/** A page is not trusted to follow the protocol. Only the fields named here go any further. */
export function readPageCall(message: unknown): PageCall {
  const { method, id, json, options, state, labels } = (message ?? {}) as Record<string, unknown>;
  if (method === 'info' || method === 'watch') return { method };
  if (typeof id === 'string' && id.length <= PAGE_LIMITS.idLength) {
    if (method === 'answers' || method === 'cancel') return { method, id };
    // The session checks these two, as it does for any caller.
    if (method === 'correct') return { method, id, state, labels } as PageCall;
    if ((method === 'decide' || method === 'countTokens') && typeof json === 'string') {
      return { method, id, ...toWire(json, readOptions(options)) };
    }
  }
  throw malformed();
}

function readOptions(options: unknown): object {
  const isPlain = (value: unknown): boolean => value === null || typeof value !== 'object';
  if (isPlain(options) || Array.isArray(options) || !Object.values(options as object).every(isPlain)) {
    throw new KevError('invalid_option', "a page's options must be an object of numbers, text and booleans");
  }
  // Refuses every load option, and with them every path.
  checkDecideOptions(options as object);
  return { ...(options as object) };
}

function malformed(): KevError {
  return new KevError('invalid_request', 'the message is not a kev-serve call; use kev-serve/electron/renderer');
}

/** One page's unfinished calls. */
export class PageCalls {
  private readonly controllers = new Map<string, AbortController>();
  private characters = 0;

  async run<Result>(id: string, json: string, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    if (this.controllers.has(id)) throw malformed();
    if (this.controllers.size >= PAGE_LIMITS.calls || this.characters + json.length > PAGE_LIMITS.characters) {
      const limits = `${formatCount(PAGE_LIMITS.calls)} calls or ${formatCount(PAGE_LIMITS.characters)} characters`;
      throw new KevError('busy', `a page may have at most ${limits} unanswered; wait for some, then try again`);
    }
    const controller = new AbortController();
    this.controllers.set(id, controller);
    this.characters += json.length;
    try {
      return await work(controller.signal);
    } finally {
      this.controllers.delete(id);
      this.characters -= json.length;
    }
  }

  cancel(id: string): void {
    this.controllers.get(id)?.abort();
  }

  cancelAll(): void {
    for (const controller of this.controllers.values()) controller.abort();
  }
}
