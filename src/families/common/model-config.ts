import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { KevError } from '../../core/errors.js';
import { fieldName, oneLine } from '../../core/wording.js';
import { readJsonFile } from '../../files/model-files.js';
import type { ModelFacts } from '../../tokenizer/serve-encoder.js';
import { type Delimiters, KEV_DELIMITERS, SPECIAL_TOKEN } from './delimited.js';

/** What a model folder says about itself. A folder with no kev-serve.json is a Kev model. */
export interface ModelConfig extends ModelFacts {
  readonly delimiters: Delimiters<string>;
}

const delimiter = z
  .string()
  .regex(new RegExp(`^${SPECIAL_TOKEN.source}$`), 'must look like <|name|>, which text cannot forge');

const configFile = z.strictObject({
  version: z.literal(1, 'must be 1; a later version needs a later kev-serve').default(1),
  name: z.string().min(1).optional(),
  delimiters: z
    .strictObject({
      state: delimiter,
      question: delimiter,
      option_open: delimiter,
      option_close: delimiter,
      decide: delimiter,
      pad: delimiter,
    })
    .default(KEV_DELIMITERS),
  temperature: z.number().positive().optional(),
  graph_temperature: z.number().positive().optional(),
});

const isolatesOptions = z.object({ args: z.object({ option_isolation: z.union([z.literal(true), z.literal(1)]) }) });

/** `exportedTemperature` is the graph's, where the model's export states it. */
export async function readModelConfig(modelDir: string, exportedTemperature = 1): Promise<ModelConfig> {
  await refuseOptionIsolation(join(modelDir, 'config', 'training_config.json'));
  const path = join(modelDir, 'kev-serve.json');
  const result = configFile.safeParse(await readOptional(path));
  if (!result.success) {
    const [issue] = result.error.issues as [z.core.$ZodIssue];
    const field = issue.path.length > 0 ? ` at ${fieldName(issue.path as string[])}` : '';
    throw new KevError('model_config_invalid', `${path} is invalid${field} (${oneLine(issue.message)}); correct it`);
  }
  const { name, delimiters, temperature, graph_temperature: graphTemperature = exportedTemperature } = result.data;
  return { name, delimiters, temperature: temperature ?? graphTemperature, graphTemperature };
}

async function refuseOptionIsolation(path: string): Promise<void> {
  if (!isolatesOptions.safeParse(await readOptional(path)).success) return;
  throw new KevError(
    'model_unsupported',
    `${path} turns option_isolation on, which a one-row package cannot compute; use a model trained without it`,
  );
}

function readOptional(path: string): unknown {
  return existsSync(path) ? readJsonFile(path, 'model_config_invalid', 'model_config_invalid') : {};
}
