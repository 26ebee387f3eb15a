import { KevError, messageOf } from '../../core/errors.js';
import { widenHalves } from '../../core/half.js';
import type { Tensor, Tensors } from '../../core/tensor.js';
import { oneLine } from '../../core/wording.js';

type Runtime = typeof import('onnxruntime-node');
type OrtSession = import('onnxruntime-node').InferenceSession;

export interface OnnxModel {
  readonly bytes: Uint8Array;
  readonly dataFolder: string | undefined;
}

/**
 * `packed` widens the weights once and lays them out for the CPU: seconds to load, then the fastest passes.
 * `streamed` widens each weight from its file in every pass: it loads at once, which suits a single request.
 */
export type WeightMode = 'packed' | 'streamed';

export interface SessionPlan {
  readonly weights: WeightMode;
  readonly threads: number;
  readonly onGpu?: boolean;
}

const LOG_FATAL_ONLY = 4;

/** One loaded ONNX model. Its calls block the thread, so it lives in a worker. */
export class Session {
  private constructor(
    private readonly runtime: Runtime,
    private readonly session: OrtSession,
  ) {}

  static async create(model: OnnxModel, { weights, threads, onGpu }: SessionPlan): Promise<Session> {
    const runtime = await importRuntime();
    try {
      const session = await runtime.InferenceSession.create(model.bytes, {
        intraOpNumThreads: threads,
        // The arena asks for blocks so large that Electron's allocator can end the process (electron/electron#44291).
        enableCpuMemArena: !process.versions.electron,
        logSeverityLevel: LOG_FATAL_ONLY,
        // Folding constants is what widens the weights once.
        graphOptimizationLevel: weights === 'packed' ? 'all' : 'disabled',
        // A memory pattern is kept for every distinct length.
        enableMemPattern: false,
        extra: {
          session: {
            // Lets DequantizeLinear be folded like any other constant, so int8 weights are widened once.
            disable_quant_qdq: '1',
            // Laying int8 weights out for the CPU takes as long as several passes.
            disable_prepacking: weights === 'streamed' ? '1' : '0',
            // A thread that spins for longer keeps its core from the tokenizer, the event loop and other programs.
            intra_op: { spin_duration_us: '50' },
            ...(model.dataFolder && { model_external_initializers_file_folder_path: model.dataFolder }),
          },
        },
        ...(onGpu && (await import('./webgpu.js')).webGpuOptions(model.bytes)),
      });
      return new Session(runtime, session);
    } catch (error) {
      const reason = oneLine(messageOf(error));
      if (onGpu) {
        const message = `onnxruntime cannot run this model on a GPU here (${reason}); check the driver, or use --units cpu`;
        throw new KevError('engine_unavailable', message, { cause: error });
      }
      const message = `onnxruntime refused the package's program (${reason}); download the package again`;
      throw new KevError('load_failed', message, { cause: error });
    }
  }

  /** Gives every output, or those that are named. */
  async run(inputs: Tensors, names = this.session.outputNames): Promise<Tensors> {
    try {
      const feeds = Object.entries(inputs).map(([name, tensor]) => {
        const { dtype, data, shape } = widened(tensor);
        return [name, new this.runtime.Tensor(dtype, data, shape)];
      });
      const outputs = await this.session.run(Object.fromEntries(feeds), names, { logSeverityLevel: LOG_FATAL_ONLY });
      return Object.fromEntries(
        Object.entries(outputs).map(([name, { type, dims, data }]) => [
          name,
          { dtype: type, shape: dims, data } as Tensor,
        ]),
      );
    } catch (error) {
      throw new KevError(
        'prediction_failed',
        `the prediction failed on the portable engine: ${oneLine(messageOf(error))}`,
        { cause: error },
      );
    }
  }

  release(): Promise<void> {
    return this.session.release();
  }
}

/** Graphs take fp16 as fp32. Which array onnxruntime wants for fp16 depends on the version of Node. */
function widened(tensor: Tensor): Tensor {
  return tensor.dtype === 'float16'
    ? { dtype: 'float32', shape: tensor.shape, data: widenHalves(tensor.data) }
    : tensor;
}

async function importRuntime(): Promise<Runtime> {
  try {
    return await import('onnxruntime-node');
  } catch (error) {
    const reason = oneLine(messageOf(error).split('\n')[0] ?? '');
    const remedy =
      process.platform === 'win32'
        ? `install the newest Microsoft Visual C++ Redistributable (https://aka.ms/vs/17/release/vc_redist.${process.arch}.exe), or else reinstall kev-serve`
        : 'reinstall kev-serve on this machine, or on an Intel Mac use the coreml engine';
    throw new KevError(
      'engine_unavailable',
      `onnxruntime-node does not load on ${process.platform}-${process.arch} (${reason}); ${remedy}; ` +
        'in an Electron app with an onnxruntime of its own, use kev-serve/electron',
      { cause: error },
    );
  }
}
