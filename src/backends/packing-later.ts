import { messageOf } from '../core/errors.js';
import type { BackendOptions, FastEngine } from './backend.js';

/** Leaves the cores to the first answer, and spares the work to a program that closes the model after it. */
const PACKING_DELAY_MS = 1000;
const FILES_CHANGED = "the model's files were changed or removed just after it was loaded";

/** Answers from `interim` until `openPacked` has loaded its successor. If that fails, `interim` stays. */
export function packingLater<Job, Result>(
  interim: FastEngine<Job, Result>,
  openPacked: () => Promise<FastEngine<Job, Result>>,
  { isUnchanged = () => true, notify }: Pick<BackendOptions, 'isUnchanged' | 'notify'>,
): FastEngine<Job, Result> {
  let current = interim;
  let packing: Promise<void> | undefined;
  let isClosed = false;

  async function pack(): Promise<void> {
    if (!isUnchanged()) throw new Error(FILES_CHANGED);
    const packed = await openPacked();
    if (!isUnchanged()) {
      await packed.close();
      throw new Error(FILES_CHANGED);
    }
    current = packed;
    await interim.close();
  }

  const timer = setTimeout(() => {
    packing = pack().catch((error) => {
      const reason = isUnchanged() ? messageOf(error) : FILES_CHANGED;
      if (!isClosed)
        notify(`passes stay slower until the model is loaded again: its weights were not packed (${reason})`);
    });
  }, PACKING_DELAY_MS).unref();

  return {
    startsOnStandIn: true,
    run: (job) => current.run(job),
    /** onnxruntime cannot be interrupted, so it waits for packing that has begun. */
    async close() {
      isClosed = true;
      clearTimeout(timer);
      await packing;
      await current.close();
    },
  };
}
