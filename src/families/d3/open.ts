import { basename } from 'node:path';
import type { Backend, BackendOptions } from '../../backends/backend.js';
import { KevError } from '../../core/errors.js';
import { readFunctions } from '../../mlpackage/package.js';
import { requirePortableMemory } from '../../store/memory.js';
import { bucketEngines, inputMismatch, largestPackageBytes, type NamedProgram } from '../common/bucket-programs.js';
import { embeddedSpecs } from '../common/embedded-inputs.js';
import { EmbeddingFile } from '../common/embedding-file.js';
import type { Runner } from '../family.js';
import { Readout } from './readout.js';
import { type Bucket, rowRunner } from './runner.js';
import { CONFIG, PORTABLE_MEMORY_PER_BYTE, type Settings } from './settings.js';

const NEURAL_ENGINE_NOTICE =
  "d3's porter found that the Neural Engine leaves this model to the CPU; leave --units out to use the GPU";

/** The GPU keeps a loaded bucket's weights resident: the porter saw 13 GB of them page on a 24 GB Mac. */
const CORE_ML_MEMORY_PER_BYTE = 1;

interface TextPackage {
  readonly path: string;
  readonly tokens: number;
}

interface Files {
  readonly name: string;
  /** The smallest first. */
  readonly packages: readonly TextPackage[];
  readonly embeddingsPath: string;
  readonly readoutPath: string;
  readonly settings: Settings;
}

/** It checks the folder and loads no program: each is loaded by the first pass that needs it. */
export async function openRunner(files: Files, backend: Backend, options: BackendOptions): Promise<Runner> {
  const { settings } = files;
  const programs: NamedProgram<Bucket>[] = [];
  for (const each of files.packages) programs.push(await readProgram(each, settings));

  const isPortable = backend.servedBy.engine === 'portable';
  const perByte = isPortable ? PORTABLE_MEMORY_PER_BYTE : CORE_ML_MEMORY_PER_BYTE;
  const engineBytes = perByte * (await largestPackageBytes(programs));
  if (isPortable) requirePortableMemory(files.name, engineBytes);
  if (['all', 'cpu-ne'].includes(backend.servedBy.units)) options.notify(NEURAL_ENGINE_NOTICE);

  const engines = await bucketEngines(programs, engineBytes, backend, options);
  const readout = await Readout.read(files.readoutPath, settings);
  const embeddings = await EmbeddingFile.open(files.embeddingsPath, settings.vocabulary, settings.hiddenSize, CONFIG);
  return rowRunner({ settings, buckets: programs.map(({ bucket }) => bucket), embeddings, readout, engines, backend });
}

async function readProgram({ path, tokens }: TextPackage, settings: Settings): Promise<NamedProgram<Bucket>> {
  const [description] = (await readFunctions(path)).values();
  const found = description?.inputs ?? [];
  const dtype = found[0]?.dtype === 'float32' ? 'float32' : 'float16';
  const inputs = embeddedSpecs(tokens, settings, dtype, { key_valid: [tokens], last_onehot: [1, tokens] });
  const problem = inputMismatch(found, inputs, `its name and ${CONFIG}`);
  if (!problem) return { packagePath: path, bucket: { name: basename(path, '.mlpackage'), tokens, inputs } };
  throw new KevError('model_unsupported', `${path} ${problem}; use the files of one d3 export`, { details: { path } });
}
