import { readdirSync } from 'node:fs';
import { KevError } from '../../dist/core/errors.js';

export const TARGET_NAMES = readdirSync(new URL('targets', import.meta.url)).map((file) => file.replace('.mjs', ''));

/**
 * A target exports `generate(random)`, which gives `{ bytes, ...settings }`; `check(input, folder)`, which reads that
 * and asserts what must hold; and `REFUSALS`, the error codes that its reader may answer with.
 */
export const loadTarget = (name) => import(`./targets/${name}.mjs`);

/** Says `read`, or the code of a clear refusal. Anything else is a fault, and is thrown. */
export async function judge({ check, REFUSALS }, input, folder) {
  try {
    await check(input, folder);
    return 'read';
  } catch (error) {
    if (error instanceof KevError && REFUSALS.includes(error.code)) return error.code;
    throw error;
  }
}
