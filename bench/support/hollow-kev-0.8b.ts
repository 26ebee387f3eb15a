// A folder with Kev 0.8B's tensor sizes and no program, for measuring the host against the double.
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fusedBucketNamed, inputSpecs } from '../../dist/families/kev-0.8b/buckets.js';
import { recordModel } from '../../test/native/support/recordings.js';
import { QWEN_TOKENIZER, scratchDir } from '../../test/support/fixtures.js';
import { FUSED_PACKAGE, KEV_08B_DIR } from '../../test/support/kev-0.8b.js';
import { HIDDEN, modelFile, ROTARY, VOCABULARY, writeEmbeddings } from './hollow.js';

// The ids are those of Qwen2.5's tokenizer, which stands in for Qwen3.5's.
const CONFIG = {
  ...{ hidden_size: HIDDEN, rotary_dim: ROTARY, rope_theta: 1e7, vocab_size: VOCABULARY, pad_id: 151643 },
  special_tokens: { state: 151659, q: 151660, opt: 151648, close_opt: 151649, decide: 151661 },
};

/** Also teaches the double the one answer that it gives under the fault `instant`. */
export function hollowKev08bDir(functionName) {
  const dir = scratchDir();
  const packagePath = join(dir, FUSED_PACKAGE);
  cpSync(join(KEV_08B_DIR, FUSED_PACKAGE), packagePath, { recursive: true });
  cpSync(join(QWEN_TOKENIZER, 'tokenizer.json'), join(dir, 'tokenizer.json'));
  writeFileSync(join(dir, 'fused/config.json'), JSON.stringify(CONFIG));
  mkdirSync(join(dir, 'L512_K16'));
  writeEmbeddings(join(dir, 'L512_K16/embeddings.f16'));

  const inputs = inputSpecs(fusedBucketNamed(functionName), { hiddenSize: HIDDEN, rotarySize: ROTARY, lags: 3 });
  writeFileSync(join(packagePath, 'Data/com.apple.CoreML/model.mlmodel'), modelFile(functionName, inputs));
  const outputs = ['logits', 'probabilities'].map((name) => ({ name, dtype: 'float32', shape: [16, 16] }));
  const even = outputs.map((spec) => [spec.name, { ...spec, data: new Float32Array(256).fill(0.5) }]);
  recordModel(packagePath, { inputs, outputs, metadata: {} }, functionName)({}, Object.fromEntries(even));
  return dir;
}
