import { writeSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';
import { oneLine } from '../core/wording.js';

const STDERR = 2;
const ignore = (): void => undefined;

/** A line on stderr. If that is closed or full, the line is lost and the process goes on. */
export function notice(message: string): void {
  const line = `kev-serve: ${oneLine(message)}\n`;
  try {
    // A worker's stream would fail on the main thread, out of our reach.
    if (isMainThread) process.stderr.write(line, forgive);
    else writeSync(STDERR, line);
  } catch {
    // There is nowhere left to say so.
  }
}

/** The stream emits the error next. A lasting listener would hide the failures of the app's own writes too. */
function forgive(error: Error | null | undefined): void {
  if (error) process.stderr.off('error', ignore).once('error', ignore);
}
