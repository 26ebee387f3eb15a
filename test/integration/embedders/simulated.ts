import { spawn } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { readPackage } from '../../../dist/mlpackage/package.js';
import { scratchDir } from '../../support/fixtures.js';

const PYTHON = join(process.env.KEV_TOOLS_DIR ?? join(tmpdir(), 'kev-serve-tools'), 'coremltools', 'bin', 'python');
export const hasCoremltools = existsSync(PYTHON);

/** A backend on which coremltools opens a package, and NumPy runs it at its full length with fp16 simulated. */
export const simulatedHalf = {
  passesPerCall: 1,
  hardware: 'simulated fp16',
  async open(program) {
    // coremltools rewrites the manifest of a package that it opens.
    const copy = join(scratchDir(), 'encoder.mlpackage');
    cpSync(program.packagePath, copy, { recursive: true });
    const python = spawn(PYTHON, ['-m', 'tools.encoders.half_precision', copy]);
    let stderr = '';
    python.stderr.on('data', (chunk) => (stderr += chunk));
    python.stdin.on('error', () => undefined);
    const lines = createInterface({ input: python.stdout })[Symbol.asyncIterator]();
    return {
      description: (await readPackage(program)).description,
      async run(inputs) {
        const encoded = (_key, value) =>
          ArrayBuffer.isView(value) ? Buffer.from(value.buffer).toString('base64') : value;
        python.stdin.write(`${JSON.stringify(inputs, encoded)}\n`);
        const { value, done } = await lines.next();
        if (done) throw new Error(stderr);
        const decoded = (text) => ({ data: new Float32Array(Uint8Array.from(Buffer.from(text, 'base64')).buffer) });
        return JSON.parse(value, (_key, each) => (typeof each === 'string' ? decoded(each) : each));
      },
      close: async () => void python.stdin.end(),
    };
  },
};
