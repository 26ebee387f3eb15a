// Usage: node beside-onnxruntime.mjs STEP... in an app that has transformers.js 3. It never closes a model.
import { readFileSync } from 'node:fs';

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const field = (number, ...parts) => bytes([number * 8 + 2, bytes(...parts).length], ...parts);
const floats = (name) => bytes(field(1, name), field(2, field(1, [8, 1])));
const node = field(1, field(1, 'x'), field(2, 'y'), field(4, 'Neg'));
/** The ONNX model y = -x. */
const NEGATE = bytes([8, 8], field(8, [16, 13]), field(7, node, field(11, floats('x')), field(12, floats('y'))));

async function ask(modelDir) {
  const { Kev } = await import('kev-serve');
  const kev = await Kev.load({ modelDir });
  return (await kev.decide(readFileSync('request.json', 'utf8'))).answers.team;
}

const steps = {
  async own() {
    await import('@huggingface/transformers');
    const { InferenceSession, Tensor, env } = (await import('onnxruntime-node')).default;
    const { y } = await (await InferenceSession.create(NEGATE)).run({ x: new Tensor('float32', [2], [1]) });
    return `${env.versions.node} gives ${y.data}`;
  },
  starter: async () => (await ask()).choice,
  twin: async () => (await ask(process.env.TWIN)).type,
  die: () => process.kill(process.pid, 'SIGKILL'),
};

for (const step of process.argv.slice(2)) console.log(await steps[step]());
