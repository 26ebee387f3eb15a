import { createHash } from 'node:crypto';

/** The same every time, and like an attachment: no spaces, and few words that come twice. */
export function base64Noise(characters) {
  return createHash('shake256', { outputLength: (characters * 3) / 4 })
    .update('noise')
    .digest('base64');
}
