import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { KevError } from '../../core/errors.js';
import { quote } from '../../core/wording.js';
import { readJsonFile } from '../../files/model-files.js';
import type { Pooling } from '../vectors.js';

// Reads the settings in a sentence-transformers repository, and refuses a model that our graphs do not compute.

export const [TOKENIZER, WEIGHTS] = ['tokenizer.json', 'model.safetensors'];
const POOLING_FOLDER = '1_Pooling';
/** The small files, where they exist. They say whether the large ones are of use. */
export const SETTINGS_FILES = [
  'config.json',
  'modules.json',
  `${POOLING_FOLDER}/config.json`,
  'sentence_bert_config.json',
  'config_sentence_transformers.json',
] as const;

/** RoBERTa's kin have BERT's layers. They differ in counting positions from after the padding token's id. */
const ROBERTA_TYPES = ['roberta', 'xlm-roberta', 'camembert'];
/** Those of tools/encoders/graphs.py. */
const GRAPHS = { widths: [384, 768], layers: [6, 12], heads: 12, length: 512 };
const POOLINGS: Record<string, Pooling> = {
  mean: 'mean',
  mean_tokens: 'mean',
  // It differs from the mean only in length.
  mean_sqrt_len_tokens: 'mean',
  cls: 'cls',
  cls_token: 'cls',
  max: 'max',
  max_tokens: 'max',
};

const count = z.int().positive();
const SIZES = z.object({
  hidden_size: count,
  num_hidden_layers: count,
  num_attention_heads: count,
  intermediate_size: count,
  max_position_embeddings: count,
  hidden_act: z.string().default('gelu'),
  position_embedding_type: z.string().default('absolute'),
  layer_norm_eps: z.number().default(1e-12),
  pad_token_id: z.int().nonnegative().nullish(),
});
const KIND = z.object({ model_type: z.string().default('unnamed'), auto_map: z.unknown().optional() });
const MODULES = z.array(z.object({ type: z.string(), path: z.string() }));
const SENTENCE = z.object({ max_seq_length: count.nullish(), do_lower_case: z.boolean().default(false) });
const PROMPTS = z.object({
  prompts: z.record(z.string(), z.string()).nullish(),
  default_prompt_name: z.string().nullish(),
});

export type Publication = Awaited<ReturnType<typeof readPublication>>;

export function unsupported(repo: string, problem: string): KevError {
  const wanted = 'a sentence-transformers model of the BERT or RoBERTa kind, 384 or 768 wide and with 6 or 12 layers';
  const message = `${repo} ${problem}; an embedder must be ${wanted}, such as sentence-transformers/all-MiniLM-L12-v2`;
  return new KevError('model_unsupported', message, { details: { model: repo } });
}

/** `snapshot` holds those of SETTINGS_FILES that the repository has. */
export async function readPublication(repo: string, snapshot: string) {
  async function read<Value>(name: (typeof SETTINGS_FILES)[number], schema: z.ZodType<Value>, absent?: unknown) {
    const path = join(snapshot, name);
    if (absent === undefined && !existsSync(path)) throw unsupported(repo, `has no ${name}`);
    const json = existsSync(path) ? await readJsonFile(path, 'model_config_invalid', 'model_config_invalid') : absent;
    const { data, error } = schema.safeParse(json);
    if (error) throw unsupported(repo, `has no usable ${error.issues[0]?.path.join('.') || 'content'} in its ${name}`);
    return data;
  }

  const { model_type: type, auto_map: ownCode } = await read('config.json', KIND);
  const isRoberta = ROBERTA_TYPES.includes(type);
  if (type !== 'bert' && !isRoberta) throw unsupported(repo, `has the architecture ${quote(type)}`);
  if (ownCode) throw unsupported(repo, 'needs code of its own, which kev-serve never runs');
  const sizes = await read('config.json', SIZES);
  const problem = problemWith(sizes);
  if (problem) throw unsupported(repo, problem);

  // With no list of modules, sentence-transformers takes the mean.
  const modules = await read('modules.json', MODULES, []);
  for (const { type, path } of modules) {
    const name = type.split('.').at(-1) as string;
    const usualPath = new Map([
      ['Transformer', ''],
      ['Pooling', POOLING_FOLDER],
      ['Normalize', path],
    ]).get(name);
    if (path !== usualPath) throw unsupported(repo, `has a ${quote(name)} module in ${quote(path)}`);
  }
  const byDefault = modules.length === 0 ? { pooling_mode: 'mean' } : undefined;
  const pooler = await read(`${POOLING_FOLDER}/config.json`, z.record(z.string(), z.unknown()), byDefault);
  const switchedOn = Object.keys(pooler).flatMap((key) => (pooler[key] && /^pooling_mode_(.*)/.exec(key)?.[1]) || []);
  const mode = String(pooler.pooling_mode ?? switchedOn);
  if (!Object.hasOwn(POOLINGS, mode)) throw unsupported(repo, `pools its tokens by ${quote(mode)}`);

  const sentence = await read('sentence_bert_config.json', SENTENCE, {});
  const { prompts, default_prompt_name: promptName } = await read('config_sentence_transformers.json', PROMPTS, {});
  const firstPosition = isRoberta ? (sizes.pad_token_id ?? 1) + 1 : 0;
  const positions = Math.min(sizes.max_position_embeddings - firstPosition, GRAPHS.length);
  const pieceTokens = Math.min(sentence.max_seq_length ?? positions, positions);
  const prompt = prompts?.[promptName ?? 'classification'] ?? prompts?.Classification ?? '';
  if (Buffer.byteLength(prompt) + 8 > pieceTokens) throw unsupported(repo, 'has a prompt that leaves no room for text');
  return {
    layers: sizes.num_hidden_layers,
    firstPosition,
    settings: {
      width: sizes.hidden_size,
      pieceTokens,
      pooling: POOLINGS[mode] as Pooling,
      prompt,
      poolsPrompt: pooler.include_prompt !== false,
      lowersCase: sentence.do_lower_case,
      epsilon: sizes.layer_norm_eps,
    },
  };
}

function problemWith(sizes: z.infer<typeof SIZES>): string | undefined {
  const { hidden_size: width, num_hidden_layers: layers, num_attention_heads: heads } = sizes;
  if (!GRAPHS.widths.includes(width) || !GRAPHS.layers.includes(layers)) {
    return `is ${width} wide and has ${layers} layers`;
  }
  if (heads !== GRAPHS.heads) return `has ${heads} attention heads, not ${GRAPHS.heads}`;
  if (sizes.intermediate_size !== 4 * width) return `has an intermediate size of ${sizes.intermediate_size}`;
  if (sizes.hidden_act !== 'gelu') return `has the activation ${quote(sizes.hidden_act)}`;
  if (sizes.position_embedding_type !== 'absolute') return `has ${quote(sizes.position_embedding_type)} positions`;
  return undefined;
}
