import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { calibratedTemperature, type ModelIdentity } from '../core/calibration.js';
import { decodeText } from '../core/decode-text.js';
import { unreadable } from '../core/file-errors.js';

/** Far more than a calibration holds, so that a wrong file is not read to its end. */
const MOST_BYTES = 65_536;

export async function readCalibration(path: string, model: ModelIdentity): Promise<number> {
  const bytes = await buffer(createReadStream(path, { end: MOST_BYTES - 1 })).catch((error) => {
    throw unreadable(path, error);
  });
  return calibratedTemperature(decodeText(bytes).text, path, model);
}
