import { KevError } from '../core/errors.js';
import {
  COMPUTE_UNITS,
  type DecideOptions,
  type LabelOptions,
  type LoadOptions,
  type TeachOptions,
} from '../core/options.js';
import { quote } from '../core/wording.js';
import { STARTER } from '../store/catalogue.js';
import { MOST_THREADS } from '../threads/cores.js';

// Checked by hand: importing zod on the main thread would delay every start.

export const CHOICES = {
  engine: ['auto', 'coreml', 'portable'],
  units: COMPUTE_UNITS,
  precision: ['fp32', 'int8'],
  graph: ['auto', 'faithful'],
  overflow: ['truncate', 'refuse', 'scan'],
} as const;

export type Rule = readonly [wanted: string, accepts: (value: unknown) => boolean];

const oneOf = (choices: readonly unknown[]): Rule => [
  `one of ${choices.join(', ')}`,
  (value) => choices.includes(value),
];
const PATH: Rule = ['a path', (value) => typeof value === 'string' && value !== '' && !value.includes('\0')];
const FUNCTION: Rule = ['a function', (value) => typeof value === 'function'];
export const COUNT: Rule = ['a whole number above 0', (value) => Number.isSafeInteger(value) && (value as number) > 0];
export const THREADS: Rule = [
  `a whole number from 1 to ${MOST_THREADS}`,
  (value) => COUNT[1](value) && (value as number) <= MOST_THREADS,
];
export const POSITIVE: Rule = ['a number above 0', (value) => Number.isFinite(value) && (value as number) > 0];

export const SHARE: Rule = ['a number from 0 to 1', (value) => (value as number) >= 0 && (value as number) <= 1];
const RATE: Rule = ['from 0 to below 1', (value) => typeof value === 'number' && value >= 0 && value < 1];
const EMBEDDER: Rule = ["an embedder's name", PATH[1]];
const isTaughtSource = (value: unknown): boolean =>
  PATH[1](value) || typeof (value as { json?: unknown })?.json === 'string';

const DECIDE_RULES: Record<keyof DecideOptions, Rule> = {
  temperature: POSITIVE,
  overflow: oneOf(CHOICES.overflow),
  maxTokens: COUNT,
  dateFacts: oneOf([true, false]),
  signal: ['an AbortSignal', (value) => typeof (value as AbortSignal | null)?.addEventListener === 'function'],
};

const LOAD_RULES: Record<keyof LoadOptions, Rule> = {
  ...DECIDE_RULES,
  model: ['a model name', PATH[1]],
  download: oneOf([true, false]),
  calibration: PATH,
  taught: ['a path or what teach returned, or a list of those', (value) => [value].flat().every(isTaughtSource)],
  modelDir: PATH,
  package: PATH,
  engine: oneOf(CHOICES.engine),
  units: oneOf(CHOICES.units),
  precision: oneOf(CHOICES.precision),
  graph: oneOf(CHOICES.graph),
  threads: THREADS,
  throughput: oneOf([true, false]),
  maxQueue: COUNT,
  cacheDir: PATH,
  onProgress: FUNCTION,
  onNotice: FUNCTION,
};

export function checkDecideOptions(options: DecideOptions): void {
  check(options, DECIDE_RULES);
}

export function checkTeachOptions(options: TeachOptions): void {
  check(options, { maxError: RATE, embedder: EMBEDDER, onLearning: FUNCTION, signal: DECIDE_RULES.signal });
}

export function checkLabelOptions(options: LabelOptions): void {
  check(options, { maxError: RATE, embedder: EMBEDDER, labelled: ['a list of examples', Array.isArray] });
}

export function checkLoadOptions(options: LoadOptions): void {
  check(options, LOAD_RULES);
  if (options.model !== undefined && options.modelDir !== undefined) {
    throw new KevError('invalid_option', '--model and --model-dir each choose the model; give only one');
  }
  if (options.temperature !== undefined && options.calibration !== undefined) {
    throw new KevError('invalid_option', '--temperature and --calibration each set the temperature; give only one');
  }
  if (options.package !== undefined && options.modelDir === undefined && (options.model ?? STARTER) === STARTER) {
    throw new KevError(
      'invalid_option',
      '--package needs --model-dir (modelDir in the library) or a Hub --model, for its tokenizer',
    );
  }
}

function check(options: unknown, rules: Readonly<Record<string, Rule>>): void {
  const names = (): string => Object.keys(rules).join(', ');
  if (typeof options !== 'object' || options === null) {
    throw new KevError('invalid_option', `the options must be an object, with any of ${names()}`);
  }
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name))
      throw new KevError('invalid_option', `there is no option ${quote(name)}; use ${names()}`);
    const [wanted, accepts] = rules[name] as Rule;
    if (value === undefined || accepts(value)) continue;
    throw new KevError('invalid_option', `the option ${name} must be ${wanted}, not ${quote(String(value))}`, {
      details: { option: name },
    });
  }
}
