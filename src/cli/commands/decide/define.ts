import type { Command } from 'commander';
import { addAnswerFlags, addModelFlags, addTaughtFlag } from '../../model-flags.js';

export function defineDecide(program: Command): void {
  program.option('--request-json <file>', 'answer the JSON request in this file; - is standard input');
  addTaughtFlag(addAnswerFlags(addModelFlags(program))).action(async (flags) =>
    (await import('./run.js')).decide(flags),
  );
}
