import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { decodeText } from '../core/decode-text.js';
import { KevError, unreadable } from '../core/errors.js';
import { quote } from '../core/wording.js';
import { isFormerBuild } from './catalogue.js';

// The file that `eval --fit` writes. Checked by hand: importing zod on the main thread would delay the start.

const VERSION = 1;
/** Far more than a calibration holds, so that a wrong file is not read to its end. */
const MOST_BYTES = 65_536;

export interface ModelIdentity {
  readonly name: string;
  /** A hash of all that decides its logits. */
  readonly fingerprint: string;
}

export function calibrationJson(temperature: number, model: ModelIdentity, rows: number): string {
  return `${JSON.stringify({ version: VERSION, temperature, model, rows }, null, 2)}\n`;
}

export interface Calibration {
  readonly path: string;
  readonly temperature: number;
  readonly model: ModelIdentity;
}

export async function readCalibration(path: string): Promise<Calibration> {
  const bytes = await buffer(createReadStream(path, { end: MOST_BYTES - 1 })).catch((error) => {
    throw unreadable(path, error);
  });
  const { version, temperature, model: fittedFor } = fieldsOf(decodeText(bytes).text);
  if (typeof version === 'number' && version > VERSION) {
    throw invalid(
      path,
      `is a calibration of version ${version}, and this kev-serve reads ${VERSION}`,
      'upgrade kev-serve',
    );
  }
  const hasTemperature = typeof temperature === 'number' && Number.isFinite(temperature) && temperature > 0;
  if (version !== VERSION || !hasTemperature || typeof fittedFor?.fingerprint !== 'string') {
    throw invalid(path, 'is not a calibration file');
  }
  return { path, temperature, model: { name: String(fittedFor.name), fingerprint: fittedFor.fingerprint } };
}

/** Its temperature, if it was fitted for this model. */
export function temperatureFor(
  { path, temperature, model: fittedFor }: Calibration,
  model: ModelIdentity,
  notify: (message: string) => void,
): number {
  if (fittedFor.fingerprint === model.fingerprint) return temperature;
  if (isFormerBuild(fittedFor.fingerprint, model)) {
    notify(
      `${path} was fitted before the starter was retrained, and may no longer suit it; run "kev-serve eval --fit" again`,
    );
    return temperature;
  }
  const other = fittedFor.name === model.name ? 'another build of' : `${quote(fittedFor.name)}, not for`;
  throw invalid(path, `was fitted for ${other} ${quote(model.name)}`, 'run "kev-serve eval --fit" with this model');
}

function invalid(path: string, problem: string, remedy = 'make one with "kev-serve eval --fit"'): KevError {
  return new KevError('invalid_calibration', `${path} ${problem}; ${remedy}`, { details: { path } });
}

function fieldsOf(json: string): { version?: unknown; temperature?: unknown; model?: Partial<ModelIdentity> } {
  try {
    return JSON.parse(json) ?? {};
  } catch {
    return {};
  }
}
