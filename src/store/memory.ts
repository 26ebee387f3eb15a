import { totalmem } from 'node:os';
import { KevError } from '../core/errors.js';
import { byteSize } from '../core/wording.js';

/** The machine's, or less inside a container. */
export function usableMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
}

/** Refuses a model that the system would otherwise end the process for. */
export function requirePortableMemory(model: string, needed: number): void {
  const usable = usableMemory();
  if (needed <= usable) return;
  const limit = usable < totalmem() ? 'this container is limited to' : 'this machine has';
  throw new KevError(
    'engine_unavailable',
    `${model} needs about ${byteSize(needed)} of memory on the portable engine, and ${limit} ${byteSize(usable)}; ` +
      'choose a smaller one from "kev-serve models", or give it more memory',
    { details: { model, needed_bytes: needed, memory_bytes: usable } },
  );
}
