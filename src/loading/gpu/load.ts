import { throwIfAborted } from '../../core/abort.js';
import { messageOf } from '../../core/errors.js';
import type { LoadOptions } from '../../core/options.js';
import { ModelQueue } from '../../runtime/model-queue.js';
import type { RequestText } from '../../tokenizer/serve-encoder.js';
import { type LoadedModel, loadModel } from '../load-model.js';
import { notice } from '../notice.js';
import { whyNotGpu } from './trial.js';

const NO_ADAPTER = /Failed to get a WebGPU adapter/;
const REMEDY = /; [^;]*$/;

/**
 * Units cpu-gpu on the portable engine. The whole model is loaded on each side, and one is kept. The verdict is not
 * cached, because onnxruntime does not say which adapter and driver it holds for.
 */
export async function loadOnGpuOrCpu(options: LoadOptions, onlyRequest: RequestText | undefined): Promise<LoadedModel> {
  const { signal, onProgress, onNotice: notify = notice } = options;
  const fallBack = (reason: string): void => notify(`${reason}, so units cpu-gpu run on the CPU`);
  if (options.precision === 'int8') {
    fallBack('precision int8 cannot use the GPU');
    return loadModel({ ...options, units: 'cpu' }, onlyRequest);
  }

  // The caller hears of one load, which ends with the trial.
  let isDecided = false;
  const said = new Set<string>();
  const load = async (units: 'cpu' | 'cpu-gpu'): Promise<ModelQueue> => {
    const own: LoadOptions = {
      units,
      onProgress: (progress) =>
        (isDecided || (units === 'cpu' && progress.phase !== 'ready')) && onProgress?.(progress),
      onNotice: (message) => (isDecided || (!said.has(message) && said.add(message))) && notify(message),
    };
    return new ModelQueue(await loadModel({ ...options, ...own }, onlyRequest), 1);
  };

  const cpu = await load('cpu');
  let gpu: ModelQueue | undefined;
  try {
    const reason = await load('cpu-gpu')
      .then((loaded) => {
        gpu = loaded;
        return whyNotGpu(loaded, cpu, signal);
      })
      .catch(reasonOf);
    throwIfAborted(signal);
    if (reason) fallBack(reason);
    const winner = gpu && !reason ? gpu : cpu;
    await (winner === cpu ? gpu : cpu)?.close();
    isDecided = true;
    onProgress?.({ phase: 'ready' });
    return winner.model;
  } catch (error) {
    // An abort does not wait for the pass that is running.
    for (const each of [cpu, gpu]) each?.close().catch(() => undefined);
    throw error;
  }
}

function reasonOf(error: unknown): string {
  const message = messageOf(error);
  if (NO_ADAPTER.test(message)) return 'onnxruntime finds no GPU, or no driver for it';
  return `the GPU failed its trial (${message.replace(REMEDY, '')})`;
}
