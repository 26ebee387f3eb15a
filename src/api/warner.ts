import type { LoadOptions } from '../core/options.js';
import { notice } from '../loading/notice.js';

const WARNINGS_TOLD = 100;

export type Warn = (warnings: readonly string[]) => void;

/** Tells `onNotice` of each warning once, however many results have it. */
export function warner({ onNotice = notice }: LoadOptions): Warn {
  const told = new Set<string>();
  return (warnings) => {
    for (const warning of warnings) {
      if (told.size > WARNINGS_TOLD || told.has(warning)) continue;
      told.add(warning);
      if (told.size <= WARNINGS_TOLD) onNotice(`warning: ${warning}`);
      else onNotice(`warning: after these ${WARNINGS_TOLD}, further warnings are only in each result's "warnings"`);
    }
  };
}
