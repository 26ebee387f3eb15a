import { KevError } from '../../../core/errors.js';
import { quote } from '../../../core/wording.js';
import { POSITIVE } from '../../../runtime/options.js';
import type { ModelFlags } from '../../model-flags.js';

type Environment = Readonly<Record<string, string | undefined>>;

/** Kev's own variables, under the flags. An empty one is unset. */
export function withEnvironment(flags: ModelFlags, environment: Environment): ModelFlags {
  const setsTemperature = flags.temperature !== undefined || flags.calibration !== undefined;
  return {
    overflow: isOn('KEV_TRUNCATE_STATES', environment) ? 'truncate' : undefined,
    dateFacts: isOn('KEV_DATE_FACTS', environment),
    temperature: setsTemperature ? undefined : temperatureOf(environment),
    ...flags,
  };
}

/** A key that is read from a file often ends in a line break. */
export function apiKeyOf(environment: Environment): string | undefined {
  const key = environment.KEV_API_KEY?.trim() ?? '';
  if (/^[ -~]*$/.test(key)) return key || undefined;
  throw new KevError('invalid_option', 'KEV_API_KEY holds characters that a header cannot carry; use printable ASCII');
}

function isOn(name: string, environment: Environment): boolean {
  const text = environment[name]?.trim() ?? '';
  if (/^(1|true|yes|on)$/i.test(text)) return true;
  if (/^(0|false|no|off|)$/i.test(text)) return false;
  throw new KevError('invalid_option', `${name} is ${quote(text)}; set it to 1 or 0`);
}

function temperatureOf(environment: Environment): number | undefined {
  const text = environment.KEV_TEMPERATURE?.trim();
  if (!text) return undefined;
  const [wanted, accepts] = POSITIVE;
  if (accepts(Number(text))) return Number(text);
  throw new KevError('invalid_option', `KEV_TEMPERATURE is ${quote(text)}; set it to ${wanted}`);
}
