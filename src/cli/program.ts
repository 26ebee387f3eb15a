import { Command, CommanderError } from 'commander';
import { KevError } from '../core/errors.js';
import { PRODUCT } from '../files/product.js';
import { defineAskCommands } from './commands/ask/define.js';
import { defineBench } from './commands/bench/define.js';
import { defineDecide } from './commands/decide/define.js';
import { defineLabel } from './commands/label/define.js';
import { defineMcp } from './commands/mcp/define.js';
import { defineModelCommands } from './commands/models/define.js';
import { defineFileCommands } from './commands/rows/define.js';
import { defineServerCommands } from './commands/serve/define.js';
import { reportFailure } from './output.js';

export async function runProgram(args: readonly string[]): Promise<void> {
  // A closed or full stderr costs its lines, and never the work.
  process.stderr.on('error', () => undefined);
  try {
    await createProgram().parseAsync(args, { from: 'user' });
  } catch (error) {
    // Commander also throws after it has printed the help or the version.
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : reportFailure(error);
  }
}

function createProgram(): Command {
  const program = new Command('kev-serve')
    .description('Answers typed questions about a text or JSON state, with probabilities, on this machine.')
    .version(PRODUCT.version)
    .enablePositionalOptions()
    .hook('preSubcommand', refuseFlagsBefore)
    .exitOverride()
    .configureOutput({ outputError: () => undefined });
  defineDecide(program);
  defineAskCommands(program);
  defineLabel(program);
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
