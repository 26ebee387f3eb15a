import { notice } from '../api/notice.js';
import { byteSize } from '../core/byte-size.js';

const BAR_CELLS = 24;
const LOG_EVERY_MS = 10_000;
const UP_AND_ERASE = '\x1b[1A\x1b[2K';

let current: { loggedAt: number; isDrawn: boolean } | undefined;

/** A bar on a terminal, and a line every ten seconds in a log. */
export function showDownload(bytes: number, totalBytes: number): void {
  if (/^(1|on|yes|true)$/i.test(process.env.HF_HUB_DISABLE_PROGRESS_BARS ?? '')) return;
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
