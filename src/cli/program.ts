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
import { EXAMPLES } from './examples.js';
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
    .description(
      'Answers yes/no, choice and scale questions about a text, with probabilities, on this machine. ' +
        'Each command has its own --help, and the flags here are for --request-json.',
    )
    .version(PRODUCT.version)
    .enablePositionalOptions()
    .hook('preSubcommand', refuseFlagsBefore)
    .exitOverride()
    .configureOutput({ outputError: () => undefined });
  defineDecide(program);
  defineAskCommands(program);
  defineLabel(program);
  defineFileCommands(program);
  defineServerCommands(program);
  defineMcp(program);
  defineModelCommands(program);
  defineBench(program);
  for (const command of [program, ...program.commands]) {
    command.addHelpText('before', `For example:\n  ${EXAMPLES[command.name()]?.join('\n  ')}\n`);
  }
  return program;
}

/** They would go to the main command, and be ignored. */
function refuseFlagsBefore(program: Command, command: Command): void {
  const flag = program.options.find((option) => program.getOptionValueSource(option.attributeName()) === 'cli');
  if (!flag) return;
  throw new KevError('invalid_option', `${flag.long} stands before the command "${command.name()}"; put it after`);
}
