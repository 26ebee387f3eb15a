import type { LoadPhase, LoadProgress } from '../core/options.js';
import { byteSize } from '../core/wording.js';
import { notice } from '../runtime/notice.js';
import { isSwitchedOn } from '../store/hub/settings.js';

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

const BAR_CELLS = 24;
const LOG_EVERY_MS = 10_000;
const UP_AND_ERASE = '\x1b[1A\x1b[2K';

let current: { loggedAt: number; isDrawn: boolean } | undefined;

/** A bar on a terminal, and a line every ten seconds in a log. */
export function showDownload(bytes: number, totalBytes: number): void {
  if (isSwitchedOn('HF_HUB_DISABLE_PROGRESS_BARS')) return;
  const now = performance.now();
  current ??= { loggedAt: now, isDrawn: false };
  const share = totalBytes > 0 ? bytes / totalBytes : 1;
  const amount = `${Math.floor(share * 100)}%, ${byteSize(bytes)} of ${byteSize(totalBytes)}`;

  if (process.stderr.isTTY && process.env.TERM !== 'dumb') {
    const bar = '#'.repeat(Math.floor(share * BAR_CELLS)).padEnd(BAR_CELLS, '-');
    const line = `kev-serve: downloading [${bar}] ${amount}`.slice(0, (process.stderr.columns || 80) - 1);
    // The cursor rests below the bar, so an error or a Ctrl-C at any moment leaves the terminal in order.
    process.stderr.write(`${current.isDrawn ? UP_AND_ERASE : ''}${line}\n`);
    current.isDrawn = true;
  } else if (now - current.loggedAt >= LOG_EVERY_MS) {
    notice(`downloading: ${amount}`);
    current.loggedAt = now;
  }
  if (bytes >= totalBytes) current = undefined;
}
