import { KevError } from '../../core/errors.js';
import { readJsonFile } from '../../files/model-files.js';
import type { Delimiters } from '../common/delimited.js';
import { EVEN_SIZE, ID, POSITIVE, type Rule, SIZE, valueAt } from '../common/setting-rules.js';

/** Their JSON is part of the fingerprint, so neither their names nor their order may change. */
export interface Settings {
  readonly hiddenSize: number;
  readonly rotarySize: number;
  readonly ropeTheta: number;
  readonly vocabulary: number;
  readonly delimiterIds: Delimiters<number>;
  /** The graphs have divided their logits by it. */
  readonly temperature: number;
  /** How many earlier tokens the linear attention's convolution reads. */
  readonly lags: number;
  /** No packed question may cross a multiple of this many slots. */
  readonly lane: number;
}

type Agree = (first: number, other: unknown) => boolean;

/** One export may round what another writes in full. */
const roughlyEqual: Agree = (first, other) => typeof other === 'number' && Math.abs(other / first - 1) < 1e-3;

const ROUNDED = [...POSITIVE, roughlyEqual] as const;
/** No answer reads the padding, so any token will do. */
const PAD_ID = [...ID, () => true] as const;

/** Kev 0.8B's, for the settings that not every export states. */
const PUBLISHED = { temperature: 2.3510958125672174, convKernel: 4, lane: 128 };

/** From the config.json beside each package. Any of them may state a setting, and those that do must agree. */
export async function readSettings(paths: readonly string[]): Promise<Settings> {
  const configs: { path: string; json: unknown }[] = [];
  for (const path of paths) {
    configs.push({ path, json: await readJsonFile(path, 'model_config_invalid', 'model_config_invalid') });
  }

  function setting(
    name: string,
    [wanted, accepts, agree = Object.is]: readonly [...Rule, Agree?],
    fallback?: number,
  ): number {
    const given = configs.map(({ path, json }) => ({ path, value: valueAt(json, name) ?? undefined }));
    const { path, value } = given.find((each) => each.value !== undefined) ?? { path: paths[0], value: fallback };
    if (typeof value !== 'number' || !accepts(value)) throw invalid(`${path} must give ${name} as ${wanted}`);
    const other = given.find((each) => each.value !== undefined && !agree(value, each.value));
    if (other) throw invalid(`${path} and ${other.path} disagree on ${name}`);
    return value;
  }

  const token = (role: string): number => setting(`special_tokens.${role}`, ID);
  return {
    hiddenSize: setting('hidden_size', SIZE),
    rotarySize: setting('rotary_dim', EVEN_SIZE),
    ropeTheta: setting('rope_theta', ROUNDED),
    vocabulary: setting('vocab_size', SIZE),
    delimiterIds: {
      state: token('state'),
      question: token('q'),
      option_open: token('opt'),
      option_close: token('close_opt'),
      decide: token('decide'),
      pad: setting('pad_id', PAD_ID),
    },
    temperature: setting('temperature', ROUNDED, PUBLISHED.temperature),
    lags: setting('conv_kernel', SIZE, PUBLISHED.convKernel) - 1,
    lane: setting('lane', SIZE, PUBLISHED.lane),
  };
}

function invalid(problem: string): KevError {
  return new KevError('model_config_invalid', `${problem}; use the files of one Kev 0.8B export`);
}
