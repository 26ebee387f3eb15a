import { KevError } from '../core/errors.js';

export async function readCalibration(path: string, _model: { name: string; fingerprint: string }): Promise<number> {
  throw new KevError('invalid_calibration', `${path} cannot be used: this version fits no calibrations`);
}
