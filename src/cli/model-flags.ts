import { type Command, InvalidArgumentError, Option } from 'commander';
import type { LoadOptions } from '../core/options.js';
import { notice } from '../loading/notice.js';
import { CHOICES, COUNT, POSITIVE, type Rule, THREADS } from '../runtime/options.js';
import { showProgress } from './progress.js';

export const MODEL_NAME = 'starter, a catalogue name such as kev-0.8b, or a Hub id[@revision]';
export const MODEL_DIR = 'a model folder, with its tokenizer and packages';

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
    .option('--model <name>', `${MODEL_NAME} (env: KEV_MODEL)`)
    .option('--model-dir <dir>', `${MODEL_DIR} (default: the bundled starter model)`)
    .option('--package <path>', 'the path or name of the one package to run; needs --model-dir or --model')
    .addOption(choiceFlag('engine', 'auto is Core ML on a Mac and portable elsewhere').default('auto'))
    .addOption(choiceFlag('units', "the compute units to use (default: the model's own on Core ML, else cpu)"))
    .addOption(
      choiceFlag('precision', 'portable engine: int8 saves time and memory, and costs accuracy').default('fp32'),
    )
    .addOption(choiceFlag('graph', 'portable engine: faithful runs the package exactly as exported').default('auto'))
    .option('--threads <n>', 'portable engine: the cores to use (env: KEV_THREADS)', numberFlag(THREADS));
}

export const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function addTaughtFlag(command: Command): Command {
  return command.option('--taught <file>', 'answer the questions in this taught file from it; repeatable', repeatable);
}

/** The flags that change answers. */
export function addAnswerFlags(command: Command): Command {
  return command
    .option('--max-tokens <n>', 'cap a row (the state and one question) at n tokens', numberFlag(COUNT))
    .option(
      '--temperature <t>',
      "1 gives the raw logits' probabilities (default: the model's own)",
      numberFlag(POSITIVE),
    )
    .option('--calibration <file>', 'use the temperature that "eval --fit" saved in this file')
    .addOption(
      choiceFlag('overflow', 'what to do with a state that does not fit (default: scan, which reads all of it)'),
    )
    .option('--date-facts', "add the gaps in days between the state's dates to it");
}
