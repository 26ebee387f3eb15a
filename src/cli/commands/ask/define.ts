import { Command, InvalidArgumentError, Option } from 'commander';
import { KevError } from '../../../core/errors.js';
import { COUNT, type Rule, SHARE } from '../../../runtime/options.js';
import {
  addAnswerFlags,
  addModelFlags,
  addTaughtFlag,
  type ModelFlags,
  numberFlag,
  repeatable,
} from '../../model-flags.js';
import { print, reportFailure } from '../../output.js';
import { addQuestionFlags } from '../../questions.js';
import { type SharedFlags, STATUS, serverOf } from './flags.js';

/** Returns the exit status. */
type Run<Flags> = (operands: string[], flags: Flags) => Promise<number>;

/** The model's flags that a request to a server can carry. */
const SENT_FLAGS = ['--overflow', '--temperature'];
const SECONDS: Rule = ['above 0, and at most 86400', (value) => (value as number) > 0 && (value as number) <= 86_400];

export function defineAskCommands(program: Command): void {
  const ask = program
    .command('ask')
    .description('answer a question about standard input, or about each file')
    .argument('[question]', 'a yes/no question, unless you give --choice, --scale or --tags')
    .argument('[files...]', 'each file is one text, which may be JSON; - is standard input');
  addQuestionFlags(ask)
    .option('--json', 'print the whole result as JSON, with a line for each text')
    .addHelpText('after', '\nIt exits with 1 for a no or if no tag applies, with 2 for trouble, and otherwise with 0.');
  addShared(ask, async () => (await import('./ask.js')).ask);

  const grep = program
    .command('grep')
    .description('print the lines for which the answer to a question is yes')
    .argument('[question]', 'a yes/no question about one line')
    .argument('[files...]', 'the files to read; - is standard input')
    .helpOption('--help')
    .option('-v, --invert-match', 'select the lines for which the answer is no')
    .option('-c, --count', 'print only how many lines are selected')
    .option('-n, --line-number', "print each line's number")
    .option('-p, --probability', "print each line's probability of yes")
    .option('-H, --with-filename', "print the file's name, even if there is only one")
    .option('-h, --no-filename', "never print the file's name")
    .addOption(
      new Option('--top <n>', 'print the n likeliest lines, best first, once the input ends')
        .argParser(numberFlag(COUNT))
        .conflicts(['count', 'quiet']),
    )
    .addHelpText('after', '\nIt exits with 0 if a line is selected, 1 if none is, and 2 for trouble.');
  addShared(grep, async () => (await import('./grep.js')).grep);
}

function addShared<Flags extends SharedFlags>(command: Command, importRun: () => Promise<Run<Flags>>): void {
  command
    // The help is long enough to be piped to `head`.
    .configureOutput({ writeOut: (text) => void print(text) })
    .option('--questions <set>', 'ask the questions in this JSON file, which may be a taught file')
    .option('--threshold <p>', 'the least probability that counts as yes (default: 0.5)', numberFlag(SHARE))
    .option('-q, --quiet', 'print nothing, and stop at the first yes')
    .option('--column <name>', 'read only this field of a JSON object; repeatable', repeatable)
    .addOption(new Option('--text', 'read JSON or a saved message as plain text').conflicts('column'))
    .option('--encoding <name>', "the text's encoding, such as windows-1251 or shift_jis (default: detected)")
    .option(
      '--server <url>',
      'ask this running server, with any key in KEV_API_KEY (default: KEV_SERVER, if it is set)',
      serverFlag,
    )
    .option('--timeout <seconds>', 'how long that server may be silent', numberFlag(SECONDS), 60);
  withModelFlags(command).action(async () => {
    try {
      const flags = { ...command.opts(), load: givenModelFlags(command) } as Flags;
      process.exitCode = await (await importRun())(command.args, flags);
    } catch (error) {
      reportFailure(error);
      process.exitCode = STATUS.trouble;
    }
  });
}

/** An unset variable in a script must not turn into a model here. */
function serverFlag(text: string): string {
  if (text.trim() !== '') return text;
  throw new InvalidArgumentError('It must be a URL such as http://127.0.0.1:8008.');
}

function withModelFlags(command: Command): Command {
  return addTaughtFlag(addAnswerFlags(addModelFlags(command)));
}

function givenModelFlags(command: Command): ModelFlags {
  const given = withModelFlags(new Command()).options.filter(
    (option) => command.getOptionValueSource(option.attributeName()) === 'cli',
  );
  const unsent = serverOf(command.opts()) && given.find(({ long = '' }) => !SENT_FLAGS.includes(long))?.long;
  if (unsent) {
    const source = command.getOptionValueSource('server') === 'cli' ? '--server' : 'KEV_SERVER';
    const remedy = `start the server with it${unsent === '--taught' ? ' and give it here as --questions' : ''}`;
    const message = `${unsent} cannot be sent to the server that ${source} names; ${remedy}, or drop ${source} to load a model here`;
    throw new KevError('invalid_option', message);
  }
  const names = given.map((option) => option.attributeName());
  return Object.fromEntries(names.map((name) => [name, command.getOptionValue(name)]));
}
