import { KevError } from '../../core/errors.js';
import { readJsonFile } from '../../files/model-files.js';
import { EVEN_SIZE, ID, POSITIVE, type Rule, SIZE, valueAt } from '../common/setting-rules.js';

export const CONFIG = 'coreml_config.json';

/** The portable engine widens int8 weights to fp32. The fifth byte is for the mapped file, and a pass. */
export const PORTABLE_MEMORY_PER_BYTE = 5;

/** Their JSON is part of the fingerprint, so neither their names nor their order may change. */
export interface Settings {
  readonly hiddenSize: number;
  readonly rotarySize: number;
  readonly ropeTheta: number;
  readonly vocabulary: number;
  readonly padId: number;
  readonly temperature: number;
  /** What the prompt calls each option. The readout has a row for each. */
  readonly codes: readonly string[];
}

export interface Config {
  readonly name: string | undefined;
  /** The tokens that each text package takes, the fewest first. */
  readonly buckets: readonly number[];
  readonly settings: Settings;
}

export async function readConfig(path: string): Promise<Config> {
  const json = await readJsonFile(path, 'model_config_invalid', 'model_config_invalid');
  const invalid = (name: string, wanted: string): KevError =>
    new KevError('model_config_invalid', `${path} must give ${name} as ${wanted}; use the files of one d3 export`);

  function number(name: string, [wanted, accepts]: Rule, fallback?: number): number {
    const value = valueAt(json, name) ?? fallback;
    if (typeof value === 'number' && accepts(value)) return value;
    throw invalid(name, wanted);
  }

  function list<Item>(name: string, wanted: string, accepts: (item: Item) => boolean): Item[] {
    const value = valueAt(json, name);
    if (Array.isArray(value) && value.length > 0 && value.every(accepts) && new Set(value).size === value.length)
      return value;
    throw invalid(name, `a list of different ${wanted}`);
  }

  const name = valueAt(json, 'model_name');
  const vocabulary = number('vocab_size', SIZE);
  return {
    name: (typeof name === 'string' && name) || undefined,
    buckets: list('text_buckets', 'whole numbers above 0', SIZE[1]).sort((a, b) => a - b),
    settings: {
      hiddenSize: number('hidden_size', SIZE),
      rotarySize: number('rope.rotary_dim', EVEN_SIZE),
      ropeTheta: number('rope.theta', POSITIVE),
      vocabulary,
      padId: number('pad_token_id', [`${ID[0]} below vocab_size`, (id) => ID[1](id) && id < vocabulary]),
      temperature: number('temperature', POSITIVE, 1),
      codes: list<string>('codes', 'texts', (code) => typeof code === 'string' && code !== ''),
    },
  };
}
