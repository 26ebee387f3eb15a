import type { Backend, BackendOptions } from '../../backends/backend.js';
import { EnginePool, poolCapacity } from '../../backends/engine-pool.js';
import { sameShape, type TensorSpec } from '../../core/tensor.js';
import { type ProgramPath, readPackage } from '../../mlpackage/package.js';
import { usableMemory } from '../../store/memory.js';
import { listPackage } from '../../store/package-tree.js';

// For a model that is exported at several fixed sizes, called buckets.

export interface NamedProgram<Bucket extends { readonly name: string }> extends ProgramPath {
  readonly bucket: Bucket;
}

/** The first input that is not as the host will give it, in words. `source` is what calls for the `expected`. */
export function inputMismatch(
  inputs: readonly TensorSpec[],
  expected: readonly TensorSpec[],
  source: string,
): string | undefined {
  const text = (spec: TensorSpec | undefined): string => (spec ? `${spec.dtype}[${spec.shape}]` : 'nothing');
  for (const { name } of [...expected, ...inputs]) {
    const [found, wanted] = [inputs, expected].map((specs) => specs.find((spec) => spec.name === name));
    if (found && found.dtype === wanted?.dtype && sameShape(found.shape, wanted.shape)) continue;
    return `takes ${text(found)} as ${name}, where ${source} call for ${text(wanted)}`;
  }
  return undefined;
}

export async function largestPackageBytes(programs: readonly ProgramPath[]): Promise<number> {
  const paths = [...new Set(programs.map(({ packagePath }) => packagePath))];
  const trees = await Promise.all(paths.map((packagePath) => listPackage({ packagePath })));
  return Math.max(...trees.map(({ files }) => files.reduce((total, file) => total + file.size, 0)));
}

/** Engines by their buckets' names, each loaded by the first pass that needs it. One holds `engineBytes` of memory. */
export async function bucketEngines(
  programs: readonly NamedProgram<{ readonly name: string }>[],
  engineBytes: number,
  backend: Backend,
  options: BackendOptions,
): Promise<EnginePool> {
  const oneOfEach = new Map(programs.map((program) => [program.packagePath, program]));
  // A server should learn of a cut download when it starts, and not from some later request.
  if (!options.isOneShot) for (const program of oneOfEach.values()) await readPackage(program);
  return new EnginePool(poolCapacity(engineBytes, usableMemory()), (name) => {
    const { packagePath, functionName } = programs.find(({ bucket }) => bucket.name === name) as ProgramPath;
    return backend.open({ packagePath, functionName }).finally(() => options.onPhase('ready'));
  });
}
