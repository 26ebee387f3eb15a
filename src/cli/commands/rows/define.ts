import { type Command, InvalidArgumentError, Option } from 'commander';
import { KevError } from '../../../core/errors.js';
import { quote } from '../../../core/wording.js';
import { COUNT, SHARE } from '../../../runtime/options.js';
import { addAnswerFlags, addModelFlags, addTaughtFlag, numberFlag, repeatable } from '../../model-flags.js';
import { addQuestionFlags, splitOperands } from '../../questions.js';

export const EMBEDDER = 'the Hugging Face model that turns texts into numbers to learn on, as owner/name';

export function defineFileCommands(program: Command): void {
  const batch = fileCommand(program, 'batch', 'answer every row of a table, a workbook, a mailbox, JSON or plain text')
    .option('--out <file>', 'write the results to this file; a name that ends in .csv or .tsv gets a table')
    .addOption(
      new Option('--format <format>', 'the format of the results (default: jsonl)').choices(['jsonl', 'csv', 'tsv']),
    )
    .option('--resume', 'continue an interrupted run with the same --out')
    .option('--to-label <file>', 'also draw random rows into this table, for you to label')
    .option('--to-label-rows <n>', 'how many rows it should hold without a label', numberFlag(COUNT), 50);
  addTaughtFlag(addSharedFlags(batch)).action(async (first, rest, flags) =>
    (await import('./batch.js')).batch(...withOneFile([first, ...rest], flags)),
  );

  const evaluate = labelCommand(program, 'eval', 'measure how often the answers are right, on labelled rows')
    .option('--json', 'print the report as JSON')
    .option(
      '--max-error <rate>',
      'how often the answers that nobody checks may be wrong, as 0.05 or 5%',
      rateFlag,
      0.05,
    )
    .option(
      '--threshold <p>',
      'also report on the answers that are at least this probable, unless a taught file has its own threshold',
      numberFlag(SHARE),
    )
    .option('--report <file>', 'also write the report as an HTML page with plots')
    .option('--mistakes <file>', 'also write the wrong rows as a table, the most confident first')
    .addOption(
      new Option(
        '--fit [file]',
        'find the temperature that gives the most honest probabilities, and save it for --calibration',
      ).preset('calibration.json'),
    );
  addTaughtFlag(addSharedFlags(evaluate)).action(async (first, rest, flags) =>
    (await import('./eval.js')).evaluateFile(...withOneFile([first, ...rest], flags)),
  );

  const teach = labelCommand(program, 'teach', 'learn from rows that already have labels, and write a taught file')
    .usage('[options] [files...] [question]')
    .option('--json', 'print the report as JSON')
    .option('--embedder <name>', EMBEDDER)
    .requiredOption('--out <file>', 'where to save what is learned, such as inbox.taught.json')
    .option(
      '--max-error <rate>',
      'mark answers for review so that the others are wrong at most this often, such as 5%',
      rateFlag,
    );
  addSharedFlags(teach).action(async (first, rest, flags) => {
    const {
      files: [file, ...moreFiles],
      question,
    } = splitOperands([first, ...rest]);
    await (await import('./teach.js')).teachFile(file, { ...flags, question, moreFiles });
  });
}

export function withOneFile<Flags>(
  operands: string[],
  flags: Flags,
): [file: string, flags: Flags & { question: string | undefined }] {
  const {
    files: [file, another],
    question,
  } = splitOperands(operands);
  if (another === undefined) return [file, { ...flags, question }];
  const message = `${quote(file)} and ${quote(another)} are two files; give one, and put any question in quotes`;
  throw new KevError('invalid_option', message);
}

export function labelCommand(program: Command, name: string, description: string): Command {
  return fileCommand(program, name, description)
    .option(
      '--label <[question=]column>',
      'the column that holds the right answers, unless it is named after the question; repeatable',
      labelFlag,
    )
    .option('--label-map <list>', "what the file's labels mean, as in spam=true,ham=false", labelMapFlag);
}

function fileCommand(program: Command, name: string, description: string): Command {
  const command = program
    .command(name)
    .description(description)
    .usage('[options] [file] [question]')
    .argument('[file]', 'the file of rows, or - for standard input', '-')
    // splitOperands tells the two apart, so they may come in either order.
    .argument('[question...]', 'a yes/no question, unless you give --choice, --scale or --tags');
  return addQuestionFlags(command)
    .option('--questions <set>', 'ask the questions in this JSON file, which may be a taught file')
    .option('--column <name>', 'the column that holds the text; repeatable (default: those that hold text)', repeatable)
    .addOption(new Option('--all-columns', 'read every column but the labels').conflicts('column'));
}

export function addReadingFlags(command: Command): Command {
  const formats = ['json', 'jsonl', 'csv', 'tsv', 'lines', 'mbox'];
  return command
    .optionsGroup('Reading the file:')
    .addOption(new Option('--input-format <format>', 'the kind of file, if it is detected wrongly').choices(formats))
    .option(
      '--delimiter <character>',
      'the character between cells, or the word tab (default: detected)',
      delimiterFlag,
    )
    .option('--header-line <n>', "the line of a table's header (default: detected)", numberFlag(COUNT))
    .option('--sheet <name>', "a workbook's sheet, by name or number")
    .option('--encoding <name>', "the file's encoding, such as windows-1251 or shift_jis (default: detected)");
}

function addSharedFlags(command: Command): Command {
  return addAnswerFlags(addModelFlags(addReadingFlags(command)));
}

function delimiterFlag(text: string): string {
  if (text === 'tab' || text === '\\t') return '\t';
  if (/^[^"\r\n ]$/.test(text)) return text;
  throw new InvalidArgumentError('It must be one character other than a quote or a space, or the word tab.');
}

function labelFlag(text: string, earlier: ReadonlyMap<string, string> = new Map()): Map<string, string> {
  const [, question = '', column] = /^(?:([^=]+)=)?([^=].*)$/.exec(text) ?? [];
  if (column) return new Map(earlier).set(question, column);
  throw new InvalidArgumentError('It must be QUESTION=COLUMN, or only the column if there is one question.');
}

function labelMapFlag(text: string, earlier: ReadonlyMap<string, string> = new Map()): Map<string, string> {
  // Only a comma before another pair ends one, so that an option's name may hold commas.
  const pairs = text
    .split(/,(?=[^,=]*=)/)
    .map((pair) => /^\s*([^=]*\S)\s*=\s*(.*\S)\s*$/.exec(pair)?.slice(1) as [string, string]);
  if (pairs.every(Boolean)) return new Map([...earlier, ...pairs]);
  throw new InvalidArgumentError('It must be LABEL=OPTION, or several with commas between.');
}

export function rateFlag(text: string): number {
  const rate = Number(text.replace(/\s*%$/, 'e-2'));
  if (text.trim() !== '' && rate >= 0 && rate < 1) return rate;
  throw new InvalidArgumentError('It must be from 0 to below 1, such as 0.05, or a percentage such as 5%.');
}
