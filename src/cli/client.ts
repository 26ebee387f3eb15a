// ask and grep for a server, alone. tools/build-client.mjs bundles it, for a quick start.
import { Command } from 'commander';
import { defineAskCommands } from './commands/ask/define.js';
import { serverOf } from './commands/ask/flags.js';

/** Resolves to false, having done nothing, if the flags are faulty or name no server. The whole program then takes them. */
export function askServer(): Promise<boolean> {
  const program = new Command('kev-serve')
    .exitOverride()
    .configureOutput({ outputError: () => undefined })
    .hook('preAction', (_, command) => {
      if (!serverOf(command.opts())) command.error('there is no server');
    });
  defineAskCommands(program);
  // Commander also throws after it has printed the help.
  return program.parseAsync().then(
    () => true,
    (error) => error.exitCode === 0,
  );
}
