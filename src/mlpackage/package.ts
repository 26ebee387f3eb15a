import { stat } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { allFinished } from '../core/abort.js';
import { KevError } from '../core/errors.js';
import type { ModelDescription } from '../core/tensor.js';
import { explain, openModelFile, readModelFile } from '../files/model-files.js';
import { BlobFile, type FileRange } from './blobs.js';
import { corruptPackage, escapesPackage } from './faults.js';
import { type ModelFile, parseFunctions, parseModelFile } from './model-file.js';
import { type BlobReference, type Literal, literalsOf } from './program.js';

/** A package, or one function of a package that has several. */
export interface ProgramPath {
  readonly packagePath: string;
  readonly functionName?: string | undefined;
  /** For a package that has no weight file of its own: another's. */
  readonly weightsPath?: string | undefined;
}

export interface MlPackage extends ModelFile {
  readonly path: string;
  /** The data of every literal that lives in a weight file. */
  readonly blobs: ReadonlyMap<Literal, FileRange>;
}

/**
 * Reads one function's program and checks that every weight it names is there. The weights stay on disk. A named
 * function shares its weight file with others, so all of that file must be there too.
 */
export async function readPackage(program: ProgramPath): Promise<MlPackage> {
  const { path, modelPath, bytes } = await readModel(program.packagePath);
  const model = parseModelFile(bytes, modelPath, program.functionName);
  return { path, ...model, blobs: await locateBlobs(model, path, modelPath, program) };
}

/** Each function's description, by name. */
export async function readFunctions(packagePath: string): Promise<Map<string, ModelDescription>> {
  const { modelPath, bytes } = await readModel(packagePath);
  return parseFunctions(bytes, modelPath);
}

async function readModel(packagePath: string): Promise<{ path: string; modelPath: string; bytes: Buffer }> {
  const path = resolve(packagePath);
  await requireFolder(path);
  const modelPath = await modelPathOf(path);
  return { path, modelPath, bytes: await readModelFile(modelPath, missing(modelPath)) };
}

function missing(path: string): () => KevError {
  return () => corruptPackage(path, 'is missing');
}

async function requireFolder(path: string): Promise<void> {
  const notFound = (): KevError =>
    new KevError('model_not_found', `${path} is not a folder; give the path of an unpacked .mlpackage`, {
      details: { path },
    });
  const entry = await stat(path).catch(async (error) => {
    throw await explain(error, path, notFound);
  });
  if (!entry.isDirectory()) throw notFound();
}

async function modelPathOf(packagePath: string): Promise<string> {
  const manifestPath = join(packagePath, 'Manifest.json');
  const paths = itemPaths(await readModelFile(manifestPath, missing(manifestPath)));
  if (!paths) throw corruptPackage(manifestPath, 'is cut or names no root model');
  // Core ML follows every item, so each must stay inside.
  const [modelPath] = paths.map((item) => inside(packagePath, join(packagePath, 'Data'), item, manifestPath));
  return modelPath as string;
}

/** The root model's path, then every item's. */
function itemPaths(manifest: Buffer): string[] | undefined {
  try {
    const { itemInfoEntries: items, rootModelIdentifier: root } = JSON.parse(new TextDecoder().decode(manifest));
    const paths: unknown[] = [items[root], ...Object.values(items)].map((item) => item.path);
    return paths.every((path) => typeof path === 'string') ? paths : undefined;
  } catch {
    return undefined;
  }
}

/** Judged by spelling. Links may lead anywhere, as those of a Hub snapshot do. */
function inside(packagePath: string, folder: string, reference: string, source: string): string {
  const path = resolve(folder, reference.replaceAll('\\', '/'));
  const steps = relative(packagePath, path);
  if (isAbsolute(reference) || isAbsolute(steps) || steps.split(sep)[0] === '..' || reference.includes('\0')) {
    throw escapesPackage(source, reference);
  }
  return path;
}

async function locateBlobs(
  { main }: ModelFile,
  packagePath: string,
  modelPath: string,
  { functionName, weightsPath }: ProgramPath,
): Promise<Map<Literal, FileRange>> {
  const stored = [...literalsOf(main)].filter(
    (literal): literal is Literal & { blob: BlobReference } => !!literal.blob,
  );
  const ranges = new Map<Literal, FileRange>();
  for (const name of new Set(stored.map((literal) => literal.blob.file))) {
    const path = weightsPath ?? inside(packagePath, dirname(modelPath), name.replace(/^@model_path\//, ''), modelPath);
    const file = await openModelFile(path, missing(path));
    try {
      const blobs = await BlobFile.from(file, path);
      if (functionName !== undefined) await blobs.requireWhole();
      const inFile = stored.filter(({ blob }) => blob.file === name);
      // It throws the first fault in the program's order, so the message is always the same.
      const found = await allFinished(inFile.map((literal) => blobs.locate(literal.blob.offset, literal)));
      for (const [index, range] of found.entries()) ranges.set(inFile[index] as Literal, range);
    } finally {
      await file.close();
    }
  }
  return ranges;
}
