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
    .summary('answer System One requests over HTTP, with a playground at /')
    .description(
      'Answers System One requests over HTTP, with a playground at /. It reads KEV_API_KEY, ' +
        'KEV_TRUNCATE_STATES=1, KEV_DATE_FACTS=1 and KEV_TEMPERATURE.',
    )
    .option('--host <address>', 'the address to listen on; any but loopback needs KEV_API_KEY', '127.0.0.1')
    .option('--port <n>', '0 picks a free one', numberFlag(PORT), 8008)
    .option('--allow-origin <origin>', 'let pages from this origin call the server; repeatable', collect)
    .option('--allow-host <name>', 'accept this Host on a loopback address; repeatable', collect)
    .option('--allow-no-key', 'let other machines in with no KEV_API_KEY')
    .option('--max-queue <n>', 'how many requests may wait before more get 503 (default: 512)', numberFlag(COUNT))
    .option('--protocols <list>', `also speak these, or all: ${PROTOCOL_NAMES.join(', ')}`, protocolsFlag)
    .option('--sets <dir>', "a folder of question sets, whose file names are those protocols' model names")
    .option('--default-set <name>', 'the set for routes that name none (default: the only one)')
    .option('--request-log <file>', "append a JSON line for each row, with users' text, to this file")
    .addOption(new Option('--log-level <level>', 'the least that is logged').choices(LOG_LEVELS).default('info'));
  addTaughtFlag(addAnswerFlags(addModelFlags(serve))).action(async (flags) => (await import('./run.js')).serve(flags));
}
