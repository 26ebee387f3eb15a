import type { Command } from 'commander';
import { addAnswerFlags, addModelFlags, addTaughtFlag } from '../../model-flags.js';

export function defineMcp(program: Command): void {
  const mcp = program
    .command('mcp')
    .summary('give an agent the model as tools, over MCP')
    .description(
      'Speaks the Model Context Protocol on standard input and output, for an agent that starts it. ' +
        'The tools are decide, decide_many, and one for each file in --sets.',
    )
    .option('--sets <dir>', 'a folder of question sets or taught files; each is a tool, named after its file')
    .option('--print-config', 'print the settings that let an agent start this command, and exit');
  addTaughtFlag(addAnswerFlags(addModelFlags(mcp))).action(async (flags) =>
    flags.printConfig ? (await import('./config.js')).printConfig(mcp) : (await import('./run.js')).mcp(flags),
  );
}
