import { join } from 'node:path';
import { serveInputs } from '../serve-inputs.js';
import type { BertFolder } from './folder.js';
import { FILES } from './layout.js';
import { Safetensors } from './safetensors.js';
import { loadSplitter } from './splitter.js';

// BERT's embedding layer, in fp32. Its table is read from the file as it is needed, since it can take 200 MB.

serveInputs(async (bert: BertFolder) => {
  const { width, epsilon, pieceTokens } = bert.settings;
  const { split, skippedTokens } = await loadSplitter(bert);
  const host = await Safetensors.open(join(bert.folder, FILES.host));
  const scales = host.floats('scales');
  host.requireShape('words', [scales.length, width]);
  const positions = host.floats('positions', [pieceTokens, width]);
  const [gain, bias] = [host.floats('norm.weight', [width]), host.floats('norm.bias', [width])];
  const sum = new Float32Array(width);

  /** Writes a token's vector down one column of `data`, whose rows have `length` values. */
  function embed(id: number, position: number, data: Float32Array, column: number, length: number): void {
    const word = new Int8Array(host.rows('words', id, 1));
    const scale = scales[id] as number;
    let [total, squares] = [0, 0];
    for (let at = 0; at < width; at++) {
      const value = (word[at] as number) * scale + (positions[position * width + at] as number);
      sum[at] = value;
      total += value;
      squares += value * value;
    }
    const mean = total / width;
    const spread = Math.sqrt(squares / width - mean * mean + epsilon);
    for (let at = 0; at < width; at++) {
      data[at * length + column] =
        (((sum[at] as number) - mean) / spread) * (gain[at] as number) + (bias[at] as number);
    }
  }

  return {
    split,
    skippedTokens,
    tensors(pieces, length) {
      const data = new Float32Array(width * length);
      let column = 0;
      for (const piece of pieces) for (const [at, id] of piece.entries()) embed(id, at, data, column++, length);
      return { embeddings: { dtype: 'float32', shape: [1, width, length], data } };
    },
    close: () => host.close(),
  };
});
