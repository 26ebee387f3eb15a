import { type Command, InvalidArgumentError, Option } from 'commander';
import type { LoadOptions } from '../core/options.js';
import { notice } from '../loading/notice.js';
import { CHOICES, COUNT, POSITIVE, type Rule, THREADS } from '../runtime/options.js';
import { showProgress } from './progress.js';

export const MODEL_NAME = 'a model that "kev-serve models" lists, or owner/name[@revision] on Hugging Face';
export const MODEL_DIR = 'use the model in this folder';
export const DATE_FACTS = 'tell the model how many days lie between the dates in a text';

export type ModelFlags = Pick<
  LoadOptions,
  | 'model'
  | 'calibration'
  | 'modelDir'
  | 'package'
  | 'engine'
  | 'units'
  | 'precision'
  | 'graph'
  | 'threads'
  | 'maxTokens'
  | 'temperature'
  | 'overflow'
  | 'dateFacts'
> & { readonly taught?: readonly string[] };

/** A command downloads a named model that is missing, and reports on stderr. */
export function loadOptionsOf(flags: ModelFlags): LoadOptions {
  return { ...flags, download: true, onNotice: notice, onProgress: showProgress };
}

export function numberFlag([wanted, accepts]: Rule): (text: string) => number {
  return (text) => {
    if (text.trim() !== '' && accepts(Number(text))) return Number(text);
    throw new InvalidArgumentError(`It must be ${wanted}.`);
  };
}

function choiceFlag(name: keyof typeof CHOICES, description: string): Option {
  return new Option(`--${name} <${name}>`, description).choices(CHOICES[name]);
}

/** The flags that choose a model and how it runs. */
export function addModelFlags(command: Command): Command {
  return command
    .optionsGroup('The model:')
    .option('--model <name>', `${MODEL_NAME} (default: KEV_MODEL, else the bundled starter)`)
    .option('--model-dir <dir>', MODEL_DIR)
    .option('--package <path>', 'which .mlpackage to run, if the model has several')
    .addOption(
      choiceFlag('engine', 'what runs the model; auto is coreml on a Mac, and portable elsewhere').default('auto'),
    )
    .addOption(choiceFlag('units', 'the hardware to use, where ne is the Neural Engine'))
    .addOption(
      choiceFlag(
        'precision',
        'on the portable engine, int8 is faster and fp32 more exact (default: int8 for the starter and its embedder)',
      ),
    )
    .addOption(
      choiceFlag('graph', 'on the portable engine, faithful runs the model as it was published').default('auto'),
    )
    .option(
      '--threads <n>',
      'how many cores the portable engine uses (default: KEV_THREADS, else all)',
      numberFlag(THREADS),
    );
}

export const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function addTaughtFlag(command: Command): Command {
  return command.option(
    '--taught <file>',
    'use what this taught file learned, when its questions are asked; repeatable',
    repeatable,
  );
}

/** The flags that change answers. */
export function addAnswerFlags(command: Command): Command {
  return command
    .optionsGroup('The answers:')
    .option('--max-tokens <n>', 'read at most n tokens at once, of a text and its question', numberFlag(COUNT))
    .option(
      '--temperature <t>',
      "a higher one makes answers less sure (default: the model's own)",
      numberFlag(POSITIVE),
    )
    .option('--calibration <file>', 'use the temperature that "eval --fit" saved in this file')
    .addOption(
      choiceFlag(
        'overflow',
        'for a text that is too long: scan reads all of it, and truncate only its start (default: scan)',
      ),
    )
    .option('--date-facts', DATE_FACTS);
}
