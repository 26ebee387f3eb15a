import { notice } from '../api/notice.js';
import type { LoadPhase, LoadProgress } from '../api/types.js';
import { showDownload } from './download-bar.js';

/** The phases that can take long enough to look like a hang. */
const SLOW_PHASES: Partial<Record<LoadPhase, string>> = {
  building: 'building the Core ML addon, once',
  compiling: 'compiling the model for this Mac, once',
  checking: 'checking this package, once',
  quantizing: 'writing int8 weights to the cache, once',
};

export function showProgress({ phase, bytes = 0, totalBytes = 0 }: LoadProgress): void {
  if (phase === 'downloading') showDownload(bytes, totalBytes);
  const message = SLOW_PHASES[phase];
  if (message && process.stderr.isTTY) notice(`${message}…`);
}
