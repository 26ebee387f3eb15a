import { oneLine } from '../core/wording.js';

export function notice(message: string): void {
  process.stderr.write(`kev-serve: ${oneLine(message)}\n`);
}
