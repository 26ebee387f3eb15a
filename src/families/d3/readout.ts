import { widenHalves } from '../../core/half.js';
import type { Tensors } from '../../core/tensor.js';
import { formatCount } from '../../core/wording.js';
import { readModelFile } from '../../files/model-files.js';
import { damagedTable } from '../common/embedding-file.js';
import { finite, invalidOutput } from '../common/outputs.js';
import type { Logits } from '../family.js';
import { CONFIG, type Settings } from './settings.js';

/** d3's head, which runs on the host: a row of fp32 weights for each option's code. */
export class Readout {
  private constructor(
    private readonly weights: Float32Array,
    private readonly settings: Settings,
  ) {}

  static async read(path: string, settings: Settings): Promise<Readout> {
    const bytes = await readModelFile(path, () => damagedTable(path, 'is missing'));
    const expected = settings.codes.length * settings.hiddenSize * Float32Array.BYTES_PER_ELEMENT;
    if (bytes.length === expected) return new Readout(new Float32Array(new Uint8Array(bytes).buffer), settings);
    throw damagedTable(
      path,
      `has ${formatCount(bytes.length)} bytes, where its ${CONFIG} calls for ${formatCount(expected)}`,
    );
  }

  /** Divided by the temperature, as other families' graphs give them. `final` may have any rank. */
  logits({ final }: Tensors, options: number, hardware: string): Logits {
    const { hiddenSize, temperature } = this.settings;
    if (!final || final.dtype === 'int32' || final.data.length !== hiddenSize) {
      const found = final ? `final as ${final.dtype}[${final.shape}]` : 'no final';
      throw invalidOutput(`${found} where ${formatCount(hiddenSize)} floats belong`, hardware);
    }
    const values = final.dtype === 'float16' ? widenHalves(final.data) : final.data;
    const logits = Array.from({ length: options }, (_, option) => {
      const row = this.weights.subarray(option * hiddenSize);
      let sum = 0;
      for (let at = 0; at < hiddenSize; at++) sum += (row[at] as number) * (values[at] as number);
      return sum / temperature;
    });
    return finite(logits, hardware);
  }
}
