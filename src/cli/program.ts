import { Command } from 'commander';
import { KevError } from '../core/errors.js';
import { PRODUCT } from '../files/product.js';
import { defineBench } from './commands/bench/define.js';
import { defineDecide } from './commands/decide.js';
import { defineMcp } from './commands/mcp/define.js';
import { defineModelCommands } from './commands/models/define.js';
import { defineFileCommands } from './commands/rows/define.js';
import { defineServerCommands } from './commands/serve/define.js';

export function createProgram(): Command {
  const program = new Command('kev-serve')
    .description('Answers typed questions about a text or JSON state, with probabilities, on this machine.')
    .version(PRODUCT.version)
    .enablePositionalOptions()
    .hook('preSubcommand', refuseFlagsBefore)
    .exitOverride()
    .configureOutput({ outputError: () => undefined });
  defineDecide(program);
  defineServerCommands(program);
  defineMcp(program);
  defineFileCommands(program);
  defineModelCommands(program);
  defineBench(program);
  return program;
}

/** They would go to the main command, and be ignored. */
function refuseFlagsBefore(program: Command, command: Command): void {
  const flag = program.options.find((option) => program.getOptionValueSource(option.attributeName()) === 'cli');
  if (!flag) return;
  throw new KevError('invalid_option', `${flag.long} stands before the command "${command.name()}"; put it after`);
}
