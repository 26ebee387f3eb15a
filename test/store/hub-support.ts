import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, vi } from 'vitest';
import { locateModel } from '../../dist/loading/locate-model.js';
import { REPO, startHub } from '../support/mock-hub.js';

export const WEIGHTS = 'a.mlpackage/Data/com.apple.CoreML/weights/weight.bin';
export const WEIGHT_BYTES = 400_000;

export function packageFiles(name) {
  return {
    [`${name}/Manifest.json`]: Buffer.from(`{"name":"${name}"}`),
    [`${name}/Data/com.apple.CoreML/model.mlmodel`]: randomBytes(3000),
    [`${name}/Data/com.apple.CoreML/weights/weight.bin`]: randomBytes(WEIGHT_BYTES),
  };
}

/** Laid out like a model. Nothing here is loaded, so the bytes are arbitrary. */
export const MODEL = {
  'kev-serve.json': Buffer.from('{"temperature":2}'),
  'tokenizer/tokenizer.json': Buffer.from('{"é":1}\r\n'),
  'tokenizer/tokenizer_config.json': Buffer.alloc(0),
  ...packageFiles('a.mlpackage'),
};

export function setEnv(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

/** Starts a mock Hub, and points this process at it. */
export async function useHub(files = MODEL, options = {}) {
  const hub = await startHub(files, options);
  setEnv(hub.env);
  return hub;
}

export async function pull(choice = {}) {
  const { modelDir, packages, name } = await locateModel({ model: REPO, download: true, refresh: true, ...choice });
  return { modelDir, packages, name };
}

export const failure = (code, words = /./) => ({ code, message: expect.stringMatching(words) });
