import { KevError } from '../../core/errors.js';
import { type ModelDescription, sameShape, type TensorSpec } from '../../core/tensor.js';
import { type ProgramPath, readFunctions } from '../../mlpackage/package.js';
import { type Bucket, fusedBucketNamed, inputSpecs, type RowBucket } from './buckets.js';
import type { Settings } from './settings.js';

export interface BucketPackage {
  readonly path: string;
  /** Undefined for the fused package. */
  readonly row: RowBucket | undefined;
}

export interface BucketProgram extends ProgramPath {
  readonly bucket: Bucket;
}

/** Every bucket of the folder's packages, each checked against the tensors that the host will give it. */
export async function readPrograms(packages: readonly BucketPackage[], settings: Settings): Promise<BucketProgram[]> {
  const programs: BucketProgram[] = [];
  for (const { path: packagePath, row } of packages) {
    const before = programs.length;
    for (const [name, description] of await readFunctions(packagePath)) {
      const bucket = row ?? fusedBucketNamed(name);
      if (!bucket) continue;
      checkInputs(packagePath, description, bucket, settings);
      programs.push({ packagePath, functionName: row ? undefined : name, bucket });
    }
    if (programs.length === before) throw unsupported(packagePath, 'has no function named like fused_S64_P192_B16_K16');
  }
  return programs;
}

function checkInputs(path: string, { inputs }: ModelDescription, bucket: Bucket, settings: Settings): void {
  const expected = inputSpecs(bucket, settings);
  const text = (spec: TensorSpec | undefined): string => (spec ? `${spec.dtype}[${spec.shape}]` : 'nothing');
  for (const { name } of [...expected, ...inputs]) {
    const [found, wanted] = [inputs, expected].map((specs) => specs.find((spec) => spec.name === name));
    if (found && found.dtype === wanted?.dtype && sameShape(found.shape, wanted.shape)) continue;
    throw unsupported(
      path,
      `takes ${text(found)} as ${name}, where ${bucket.name} and config.json call for ${text(wanted)}`,
    );
  }
}

function unsupported(path: string, problem: string): KevError {
  return new KevError('model_unsupported', `${path} ${problem}; use the files of one Kev 0.8B export`, {
    details: { path },
  });
}
