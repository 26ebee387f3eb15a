import { KevError } from '../../core/errors.js';
import { readFunctions } from '../../mlpackage/package.js';
import { inputMismatch, type NamedProgram } from '../common/bucket-programs.js';
import { type Bucket, fusedBucketNamed, inputSpecs, type RowBucket } from './buckets.js';
import type { Settings } from './settings.js';

export interface BucketPackage {
  readonly path: string;
  /** Undefined for the fused package. */
  readonly row: RowBucket | undefined;
}

export type BucketProgram = NamedProgram<Bucket>;

/** Every bucket of the folder's packages, each checked against the tensors that the host will give it. */
export async function readPrograms(packages: readonly BucketPackage[], settings: Settings): Promise<BucketProgram[]> {
  const programs: BucketProgram[] = [];
  for (const { path: packagePath, row } of packages) {
    const before = programs.length;
    for (const [name, { inputs }] of await readFunctions(packagePath)) {
      const bucket = row ?? fusedBucketNamed(name);
      if (!bucket) continue;
      const problem = inputMismatch(inputs, inputSpecs(bucket, settings), `${bucket.name} and config.json`);
      if (problem) throw unsupported(packagePath, problem);
      programs.push({ packagePath, functionName: row ? undefined : name, bucket });
    }
    if (programs.length === before) throw unsupported(packagePath, 'has no function named like fused_S64_P192_B16_K16');
  }
  return programs;
}

function unsupported(path: string, problem: string): KevError {
  return new KevError('model_unsupported', `${path} ${problem}; use the files of one Kev 0.8B export`, {
    details: { path },
  });
}
