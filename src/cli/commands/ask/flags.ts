import type { ModelFlags } from '../../model-flags.js';
import type { QuestionFlags } from '../../questions.js';

export interface SharedFlags {
  /** Those that choose and run a model. */
  readonly load: ModelFlags;
  readonly questions?: string;
  readonly threshold?: number;
  readonly column?: string[];
  readonly text?: boolean;
  readonly encoding?: string;
  readonly quiet?: boolean;
  readonly server?: string;
  readonly timeout: number;
}

export interface AskFlags extends SharedFlags, QuestionFlags {
  readonly json?: boolean;
}

export interface GrepFlags extends SharedFlags {
  readonly invertMatch?: boolean;
  readonly count?: boolean;
  readonly lineNumber?: boolean;
  readonly probability?: boolean;
  readonly withFilename?: boolean;
  /** False with -h. */
  readonly filename: boolean;
  readonly top?: number;
}

/** As grep's. */
export const STATUS = { yes: 0, no: 1, trouble: 2 } as const;

/** An empty variable is unset. */
export function serverOf({ server = process.env.KEV_SERVER }: Pick<SharedFlags, 'server'>): string | undefined {
  return server?.trim() || undefined;
}
