import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { defineDecide } from './commands/decide.js';
import { defineFileCommands } from './commands/file-commands.js';
import { defineModelCommands } from './commands/model-commands.js';
import { defineServerCommands } from './commands/server-commands.js';

export function createProgram(): Command {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  const program = new Command('kev-serve')
    .description('Answers typed questions about a text or JSON state, with probabilities, on this machine.')
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => undefined });
  defineDecide(program);
  defineServerCommands(program);
  defineFileCommands(program);
  defineModelCommands(program);
  return program;
}
