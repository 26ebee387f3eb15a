import {
  CONFIG_KEYS,
  checkEchoed,
  checkQuestions,
  type OpenUpload,
  type RowCall,
  readConfig,
} from '../../rows/call.js';
import { bodyObject, dig, invalidAt, objectAt, textAt } from '../../rows/json.js';
import { setNamed } from '../../rows/sets.js';
import { valueRow } from '../../rows/states.js';

export interface OpenLlmCall extends RowCall {
  /** The keys of `llm_config` that mean nothing without text generation. */
  readonly ignored: readonly string[];
}

const CONFIG = 'llm_config';

export function readOpenLlm({ bytes, set: usual, sets }: OpenUpload): OpenLlmCall {
  const body = bodyObject(bytes);
  const given = objectAt(body.get(CONFIG), [CONFIG], new Map());
  // OpenLLM itself takes its generation settings flat or nested.
  const nested = objectAt(given.get('generation_config'), [CONFIG, 'generation_config'], new Map());
  given.delete('generation_config');
  const settings = new Map([...nested, ...given]);
  checkEchoed([CONFIG], settings.size);
  const set = setNamed(sets, textAt(settings.get('set'), [CONFIG, 'set'], usual.name));
  const prompt = dig(body, 'prompt');
  if (prompt === undefined) throw invalidAt(['prompt'], 'is missing; give the text to decide on');
  const job = { config: readConfig(set, settings, [CONFIG], body), rows: [valueRow(prompt, set)] };
  checkQuestions(job, `in ${CONFIG}.questions`);
  return { ...job, ignored: [...settings.keys()].filter((key) => key !== 'set' && !CONFIG_KEYS.includes(key)) };
}
