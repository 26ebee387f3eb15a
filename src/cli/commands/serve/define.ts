import { type Command, InvalidArgumentError, Option } from 'commander';
import { LOG_LEVELS } from '../../../http/log.js';
import { PROTOCOL_NAMES } from '../../../http/protocols/names.js';
import { COUNT, type Rule } from '../../../runtime/options.js';
import { addAnswerFlags, addModelFlags, addTaughtFlag, numberFlag } from '../../model-flags.js';

export const PORT: Rule = [
  'a whole number from 0 to 65535',
  (value) => Number.isInteger(value) && (value as number) >= 0 && (value as number) <= 65_535,
];

/** A flag that may be repeated, or hold a list with commas. */
function collect(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((item) => item.trim())];
}

function protocolsFlag(text: string, earlier: string[] = []): string[] {
  const names = collect(text.toLowerCase(), earlier).flatMap((name) => (name === 'all' ? PROTOCOL_NAMES : [name]));
  if (names.every((name) => ['systemone', ...PROTOCOL_NAMES].includes(name))) return names;
  throw new InvalidArgumentError(`It must be all, or a list with commas of ${PROTOCOL_NAMES.join(', ')}.`);
}

export function defineServerCommands(program: Command): void {
  const serve = program
    .command('serve')
    .summary('answer over HTTP, with a page for trying questions')
    .description(
      'Answers requests over HTTP, with a page for trying questions. Set KEV_API_KEY to require a key. ' +
        'KEV_TRUNCATE_STATES=1, KEV_DATE_FACTS=1 and KEV_TEMPERATURE stand in for --overflow truncate, ' +
        '--date-facts and --temperature.',
    )
    .option(
      '--host <address>',
      'the address to listen on; one that other machines can reach needs KEV_API_KEY',
      '127.0.0.1',
    )
    .option('--port <n>', 'the port to listen on; 0 picks a free one', numberFlag(PORT), 8008)
    .option('--allow-origin <origin>', 'let pages from this origin call the server; repeatable', collect)
    .option(
      '--allow-host <name>',
      'accept requests for this host name, as from a proxy on this machine; repeatable',
      collect,
    )
    .option('--allow-no-key', 'let other machines in with no KEV_API_KEY')
    .option('--max-queue <n>', 'how many requests may wait before others are refused (default: 512)', numberFlag(COUNT))
    .option('--protocols <list>', `also speak these protocols: ${PROTOCOL_NAMES.join(', ')}, or all`, protocolsFlag)
    .option('--sets <dir>', 'a folder of question sets, which those protocols serve as models')
    .option('--default-set <name>', 'the set that answers when a request names none (default: the only one)')
    .option('--request-log <file>', 'record every text and its answers in this file, as JSON lines')
    .addOption(new Option('--log-level <level>', 'how much to log').choices(LOG_LEVELS).default('info'));
  addTaughtFlag(addAnswerFlags(addModelFlags(serve))).action(async (flags) => (await import('./run.js')).serve(flags));
}
