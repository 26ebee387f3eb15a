import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Tokenizer } from '@huggingface/tokenizers';
import { z } from 'zod';
import { readJsonFile } from '../../files/model-files.js';
import { writeBlobFile } from '../../mlpackage/blobs.js';
import { corruptPackage } from '../../mlpackage/faults.js';
import { parseModelFile } from '../../mlpackage/model-file.js';
import type { Literal, Operation } from '../../mlpackage/program.js';
import { bundledDir } from '../../store/catalogue.js';
import { WEIGHT_FILE } from '../../store/package-tree.js';
import type { Settings } from './folder.js';
import { FILES } from './layout.js';
import { toHalves, toInt8 } from './narrow.js';
import { type Publication, readPublication, TOKENIZER, unsupported, WEIGHTS } from './publisher.js';
import { Safetensors, safetensorsFile } from './safetensors.js';

// Makes an encoder's folder from a publisher's files, by filling a graph that coremltools wrote without weights.

export interface BuildRequest {
  readonly repo: string;
  readonly commit: string;
  /** The publisher's files. */
  readonly snapshot: string;
  readonly folder: string;
  /** The folder of graphs, if not the one that ships. */
  readonly graphs?: string;
}

const PROGRAM_FILE = 'Data/com.apple.CoreML/model.mlmodel';
/** The table is converted this many rows at a time, to save memory. */
const ROWS_AT_ONCE = 8192;

export async function buildEncoder({ repo, commit, snapshot, folder, graphs }: BuildRequest): Promise<void> {
  const publication = await readPublication(repo, snapshot);
  const { layers, settings: published } = publication;
  const tokenizer = await copyTokenizer(repo, join(snapshot, TOKENIZER), join(folder, FILES.tokenizer, TOKENIZER));
  const settings: Settings = { version: 1, repo, commit, ...published, ...tokenizer };
  await writeFile(join(folder, FILES.settings), `${JSON.stringify(settings, null, 2)}\n`);

  const weights = await Safetensors.open(join(snapshot, WEIGHTS), graphName);
  try {
    await writeFile(join(folder, FILES.host), safetensorsFile(hostTensors(weights, publication)));
    const graph = join(graphs ?? bundledDir('graphs'), `bert-${settings.width}x${layers}.mlpackage`);
    await fillGraph(graph, weights, join(folder, FILES.package));
  } finally {
    await weights.close();
  }
}

/** A tensor's name in the graphs. A model with a head puts a prefix before it, and old files have other names for a norm's. */
function graphName(name: string): string {
  const plain = name
    .replace(/^(bert|roberta)\./, '')
    .replace(/\.gamma$/, '.weight')
    .replace(/\.beta$/, '.bias');
  return plain.replaceAll('.', '_');
}

async function write(path: string, content: string | Buffer): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content);
}

async function copyTokenizer(repo: string, from: string, to: string) {
  const definition = await readJsonFile(from, 'tokenizer_missing', 'tokenizer_invalid');
  await write(to, JSON.stringify(definition));
  try {
    const { model } = z.object({ model: z.object({ unk_id: z.int().nullish() }) }).parse(definition);
    // An empty text's tokens are the delimiters. They need no vocabulary, which is slow to load.
    const { ids } = new Tokenizer({ ...(definition as object), model: { type: 'WordPiece', vocab: {} } }, {}).encode(
      '',
    );
    return { delimiters: z.tuple([z.int(), z.int()]).parse(ids), isUnigram: typeof model.unk_id === 'number' };
  } catch {
    throw unsupported(repo, 'has a tokenizer that cannot be read, or that does not put a text between two delimiters');
  }
}

function required<Values>(values: Values | undefined, weights: Safetensors, name: string): Values {
  if (values) return values;
  throw corruptPackage(weights.path, `has a value in ${name} that is not finite in fp16`);
}

/** The embedding layer: its words in int8, and its positions with the first token type added. */
function hostTensors(weights: Safetensors, { firstPosition, settings: { width, pieceTokens } }: Publication) {
  const table = (kind: string): string => {
    const name = `embeddings_${kind}_embeddings_weight`;
    weights.requireShape(name, [weights.shapeOf(name)[0] ?? 0, width]);
    return name;
  };
  const [rows = 0] = weights.shapeOf(table('word'));
  const [words, scales] = [new Int8Array(rows * width), new Float32Array(rows)];
  for (let first = 0; first < rows; first += ROWS_AT_ONCE) {
    const values = weights.floatRows(table('word'), first, Math.min(ROWS_AT_ONCE, rows - first));
    const part = required(toInt8(values, width), weights, table('word'));
    words.set(part.data, first * width);
    scales.set(part.scales, first);
  }
  const type = weights.floatRows(table('token_type'), 0, 1);
  const positions = weights
    .floatRows(table('position'), firstPosition, pieceTokens)
    .map((value, at) => value + (type[at % width] as number));
  const norm = (part: string) => ({ shape: [width], data: weights.floats(`embeddings_LayerNorm_${part}`, [width]) });
  return {
    scales: { shape: [rows], data: scales },
    'norm.weight': norm('weight'),
    'norm.bias': norm('bias'),
    positions: { shape: [pieceTokens, width], data: required(toHalves(positions), weights, table('position')) },
    words: { shape: [rows, width], data: words },
  };
}

async function fillGraph(graph: string, weights: Safetensors, target: string): Promise<void> {
  const program = await readFile(join(graph, PROGRAM_FILE));
  await write(join(target, PROGRAM_FILE), program);
  await write(join(target, 'Manifest.json'), await readFile(join(graph, 'Manifest.json')));
  await mkdir(dirname(join(target, WEIGHT_FILE)));
  await writeBlobFile(join(target, WEIGHT_FILE), blobsOf(parseModelFile(program, graph).main.operations, weights));
}

/** Each of the graph's blank constants, with its values. */
function* blobsOf(
  operations: readonly Operation[],
  weights: Safetensors,
): Generator<[Literal, NodeJS.ArrayBufferView]> {
  for (const { attributes, outputs } of operations) {
    const [output] = outputs;
    if (!output || ![...attributes.values()].some(({ blob }) => blob)) continue;
    const { name, shape } = output;
    const values = weights.floats(name, shape);
    const literal = (key: string): Literal => attributes.get(key) as Literal;
    if (attributes.has('val')) yield [literal('val'), required(toHalves(values), weights, name)];
    else {
      const { data, scales } = required(toInt8(values, shape[1] as number), weights, name);
      yield [literal('quantized_data'), data];
      yield [literal('scale'), toHalves(scales) as Uint16Array];
      yield [literal('zero_point'), new Int8Array(scales.length)];
    }
  }
}
