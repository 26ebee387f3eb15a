import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const RECORDINGS = join(process.env.KEV_TEST_ROOT, 'native', 'recordings');

// MD5, because that is the digest that GNUstep has.
function md5(...parts) {
  return parts.reduce((hash, part) => hash.update(part), createHash('md5')).digest('hex');
}

function bytesOf({ data }) {
  return Buffer.from(data.buffer, data.byteOffset, data.byteLength);
}

function modelKey(packagePath, weightsPath = join(packagePath, 'Data/com.apple.CoreML/weights/weight.bin')) {
  const paths = [join(packagePath, 'Data/com.apple.CoreML/model.mlmodel'), weightsPath];
  return paths.map((path) => md5(readFileSync(path))).join('-');
}

function inputKey(inputs) {
  const names = Object.keys(inputs).sort();
  return md5(...names.map((name) => bytesOf(inputs[name])));
}

/** Another test file may be replaying the same recording. */
function writeWhole(path, value) {
  writeFileSync(`${path}.${process.pid}`, JSON.stringify(value));
  renameSync(`${path}.${process.pid}`, path);
}

/** Teaches the double a package, or one function of it. Returns a function that teaches it the outputs for one exact input. */
export function recordModel(packagePath, description, functionName = '', weightsPath = undefined) {
  const folder = join(RECORDINGS, modelKey(packagePath, weightsPath), functionName);
  mkdirSync(folder, { recursive: true });
  writeWhole(join(folder, 'description.json'), description);
  return (inputs, outputs) => {
    const stored = Object.entries(outputs).map(([name, tensor]) => [
      name,
      { dtype: tensor.dtype, shape: tensor.shape, base64: bytesOf(tensor).toString('base64') },
    ]);
    writeWhole(join(folder, `${inputKey(inputs)}.json`), Object.fromEntries(stored));
  };
}
