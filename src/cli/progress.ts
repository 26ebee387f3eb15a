import type { LoadPhase, LoadProgress } from '../core/options.js';
import { byteSize } from '../core/wording.js';
import { notice } from '../loading/notice.js';
import { isSwitchedOn } from '../store/hub/settings.js';

/** A server warms the model up after loading it. */
type Phase = LoadPhase | 'warming';

/** These are slow whenever they happen, so a terminal hears of them at once. */
const ONE_TIME_PHASES: Partial<Record<Phase, string>> = {
  building: 'building the Core ML addon, once',
  compiling: 'compiling the model for this Mac, once',
  checking: 'checking this package, once',
  converting: "making a package from the publisher's weights, once",
  quantizing: 'writing int8 weights to the cache, once',
};
const PHASES: Partial<Record<Phase, string>> = {
  ...ONE_TIME_PHASES,
  reading: "reading the model's files",
  staging: 'staging the package for Core ML',
  loading: 'loading the model',
  warming: 'warming the model up',
};
const QUIET_LOAD_MS = 5000;
const QUIET_PHASE_MS = 1000;

let say: (message: string, phase: Phase) => void = (message) => notice(message);
let load: { phase: Phase; startedAt: number; timer?: NodeJS.Timeout } | undefined;

/** For a command whose stderr is a log with a format of its own. */
export function sendProgressTo(listener: typeof say): void {
  say = listener;
}

/** Once a load is slow, each phase that lasts gets a line. */
export function showProgress(progress: Omit<LoadProgress, 'phase'> & { readonly phase: Phase }): void {
  const { phase, bytes = 0, totalBytes = 0 } = progress;
  if (phase === 'downloading') showDownload(bytes, totalBytes);
  if (phase === load?.phase) return;
  const now = performance.now();
  const startedAt = load?.startedAt ?? now;
  endProgress();
  if (phase === 'ready') return;
  load = { phase, startedAt };
  const message = PHASES[phase];
  if (!message) return;
  const announce = (): void => say(`${message}…`, phase);
  if (process.stderr.isTTY && phase in ONE_TIME_PHASES) announce();
  else load.timer = setTimeout(announce, Math.max(QUIET_PHASE_MS, startedAt + QUIET_LOAD_MS - now)).unref();
}

export function endProgress(): void {
  clearTimeout(load?.timer);
  load = undefined;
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
    say(`downloading: ${amount}`, 'downloading');
    current.loggedAt = now;
  }
  if (bytes >= totalBytes) current = undefined;
}
