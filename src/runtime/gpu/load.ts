import type { LoadOptions } from '../../core/options.js';
import type { RequestText } from '../../tokenizer/serve-encoder.js';
import { type LoadedModel, loadModel } from '../load-model.js';
import { notice } from '../notice.js';

export function loadOnGpuOrCpu(options: LoadOptions, onlyRequest: RequestText | undefined): Promise<LoadedModel> {
  (options.onNotice ?? notice)('the portable engine cannot use the GPU, so units cpu-gpu run on the CPU');
  return loadModel({ ...options, units: 'cpu' }, onlyRequest);
}
