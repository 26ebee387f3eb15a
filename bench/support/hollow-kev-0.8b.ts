// A folder with Kev 0.8B's tensor sizes and no program, for measuring the host against the double.
import { randomBytes } from 'node:crypto';
import { appendFileSync, cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { fusedBucketNamed, inputSpecs } from '../../dist/families/kev-0.8b/buckets.js';
import { recordModel } from '../../test/native/support/recordings.js';
import { QWEN_TOKENIZER, scratchDir } from '../../test/support/fixtures.js';
import { FUSED_PACKAGE, KEV_08B_DIR } from '../../test/support/kev-0.8b.js';

const [VOCABULARY, HIDDEN, ROTARY] = [248_320, 1024, 64];
const FEATURE_TYPES = { float16: 65552, float32: 65568 };
// The ids are those of Qwen2.5's tokenizer, which stands in for Qwen3.5's.
const CONFIG = {
  ...{ hidden_size: HIDDEN, rotary_dim: ROTARY, rope_theta: 1e7, vocab_size: VOCABULARY, pad_id: 151643 },
  special_tokens: { state: 151659, q: 151660, opt: 151648, close_opt: 151649, decide: 151661 },
};

/** A protobuf message, from pairs of a field's number and its value. */
function message(...fields) {
  const writer = new BinaryWriter();
  for (const [number, value] of fields) {
    if (typeof value === 'number') writer.tag(number, WireType.Varint).int64(value);
    else writer.tag(number, WireType.LengthDelimited).bytes(Buffer.from(value));
  }
  return writer.finish();
}

/** One function that takes these inputs, and has no operations. */
function modelFile(name, inputs) {
  const array = ({ dtype, shape }) => message(...shape.map((size) => [1, size]), [2, FEATURE_TYPES[dtype]]);
  const features = inputs.map((spec) => [2, message([1, spec.name], [3, message([5, array(spec)])])]);
  const description = message([20, message([1, name], ...features)], [21, name]);
  const body = message([2, 'CoreML8'], [3, message([1, 'CoreML8'], [2, ''])]);
  return message([1, 9], [2, description], [502, message([2, message([1, name], [2, body])])]);
}

/** Also teaches the double the one answer that it gives under the fault `instant`. */
export function hollowKev08bDir(functionName) {
  const dir = scratchDir();
  const packagePath = join(dir, FUSED_PACKAGE);
  cpSync(join(KEV_08B_DIR, FUSED_PACKAGE), packagePath, { recursive: true });
  cpSync(join(QWEN_TOKENIZER, 'tokenizer.json'), join(dir, 'tokenizer.json'));
  writeFileSync(join(dir, 'fused/config.json'), JSON.stringify(CONFIG));
  mkdirSync(join(dir, 'L512_K16'));
  const part = randomBytes((VOCABULARY / 64) * HIDDEN * 2);
  for (let count = 0; count < 64; count++) appendFileSync(join(dir, 'L512_K16/embeddings.f16'), part);

  const inputs = inputSpecs(fusedBucketNamed(functionName), { hiddenSize: HIDDEN, rotarySize: ROTARY, lags: 3 });
  writeFileSync(join(packagePath, 'Data/com.apple.CoreML/model.mlmodel'), modelFile(functionName, inputs));
  const outputs = ['logits', 'probabilities'].map((name) => ({ name, dtype: 'float32', shape: [16, 16] }));
  const even = outputs.map((spec) => [spec.name, { ...spec, data: new Float32Array(256).fill(0.5) }]);
  recordModel(packagePath, { inputs, outputs, metadata: {} }, functionName)({}, Object.fromEntries(even));
  return dir;
}
