import { write } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { type AddonOptions, divertStdout } from '../backends/coreml-loading.js';
import { systemCodeOf } from '../core/errors.js';

const writeSome = promisify(write);
const FULL_PIPE_WAIT_MS = 5;

/**
 * Core ML prints diagnostics to standard output, which would break the JSON there. After this call everything that
 * the process prints goes to standard error, and only the returned function reaches the real standard output.
 */
export async function reserveStdout(
  options: AddonOptions = {},
): Promise<(text: string | Uint8Array) => Promise<boolean>> {
  const descriptor = await divertStdout(options);
  return (text) => writeWhole(descriptor, Buffer.from(text));
}

async function writeWhole(descriptor: number, bytes: Buffer): Promise<boolean> {
  let written = 0;
  while (written < bytes.length) {
    try {
      written += (await writeSome(descriptor, bytes, written)).bytesWritten;
    } catch (error) {
      const code = systemCodeOf(error);
      // The reader has seen enough, as `head` does.
      if (code === 'EPIPE') return false;
      // Node, or whoever made the pipe, may have left it non-blocking.
      if (code !== 'EAGAIN') throw error;
      await sleep(FULL_PIPE_WAIT_MS);
    }
  }
  return true;
}
