import { createHash } from 'node:crypto';
import { cpus } from 'node:os';
import type { Precision } from '../core/options.js';
import { inOwnWorker } from '../engine/onnx/client.js';
import type { BackendOptions } from './backend.js';
import { cachedVerdict } from './verdict.js';

/** int8, unless it is no faster than fp32 on this processor. The verdict is kept, so that every start chooses alike. */
export async function int8UnlessSlower(options: BackendOptions): Promise<Precision> {
  const measure = (): Promise<number> => inOwnWorker((worker) => worker.call('int8TimeShare', undefined));
  const processor = createHash('sha256').update(`${process.arch} ${cpus()[0]?.model}`).digest('hex');
  if ((await cachedVerdict(`${processor}-int8`, measure, options)) < 1) return 'int8';
  options.notify('precision int8 runs as fp32, because integer products are no faster on this processor');
  return 'fp32';
}
