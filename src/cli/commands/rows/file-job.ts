import { attempt, KevError } from '../../../core/errors.js';
import { writeJson } from '../../../core/json/write.js';
import { readLabel } from '../../../core/labels.js';
import type { LoadOptions } from '../../../core/options.js';
import type { QuestionSet } from '../../../core/question-set.js';
import { listed, quote } from '../../../core/wording.js';
import { claimOutputs, type Output, type OutputFile } from '../../../files/outputs.js';
import { type Input, openInput } from '../../../formats/open-input.js';
import type { InputFormat } from '../../../formats/row.js';
import { encodingNamed } from '../../../formats/text.js';
import { Decider } from '../../../runtime/decider.js';
import { checkLoadOptions } from '../../../runtime/options.js';
import { loadOptionsOf, type ModelFlags } from '../../model-flags.js';
import { openStdout, type Write } from '../../output.js';
import { readQuestionSet } from '../../read-input.js';
import { RowProgress } from './row-progress.js';

// What batch, eval and teach all do before their first row, cheapest checks first.

/** The run finished, but some rows were bad. */
export const EXIT_BAD_ROWS = 3;
export const PROBLEMS_SHOWN = 10;

export interface FileFlags extends ModelFlags {
  readonly questions?: string;
  readonly column?: string[];
  readonly inputFormat?: InputFormat;
  readonly delimiter?: string;
  readonly headerLine?: number;
  readonly encoding?: string;
  readonly sheet?: string;
}

export interface LabelFlags extends FileFlags {
  readonly label?: ReadonlyMap<string, string>;
  readonly labelMap?: ReadonlyMap<string, string>;
}

export interface FileJob {
  readonly input: Input;
  readonly set: QuestionSet | undefined;
  readonly progress: RowProgress;
  /** By flag, those of the plan's outputs that have a path. They are locked until the job ends. */
  readonly outputs: ReadonlyMap<string, OutputFile>;
  /** Loads the model, which is closed when the job ends. A second call closes the first model. */
  load(
    choice?: Pick<LoadOptions, 'model' | 'graph'>,
  ): Promise<{ decider: Decider; write: Write; model: string | undefined }>;
}

export interface FileJobPlan {
  readonly file: string;
  readonly flags: FileFlags;
  readonly outputs: readonly Output[];
  /** The flag of an output that is only added to. */
  readonly continued?: string | undefined;
  readonly labels?: ReadonlyMap<string, string>;
  readonly labelMap?: ReadonlyMap<string, string> | undefined;
  /** Takes only the questions of a taught file. */
  readonly ignoresLessons?: boolean;
}

export async function withFileJob(plan: FileJobPlan, run: (job: FileJob) => Promise<void>): Promise<void> {
  const { file, labels } = plan;
  const { questions, column, inputFormat, delimiter, headerLine, encoding: label, sheet, ...modelFlags } = plan.flags;
  const encoding = label === undefined ? undefined : encodingNamed(label);
  checkLoadOptions(modelFlags);
  if (file === '-' && (process.stdin.isTTY || questions === '-')) {
    throw new KevError('invalid_option', 'there are no rows to read; give a file, or pipe them in');
  }
  const progress = new RowProgress();
  const onNotice = (message: string): void => progress.notice(message);
  const set =
    questions === undefined ? undefined : await readQuestionSet(questions, (message) => progress.setNotice(message));
  checkLabelFlags(labels, set);
  if (set) checkLabelMap(plan.labelMap, set);
  // Teaching again may replace the taught file that gave the questions.
  const setPath = plan.ignoresLessons && set?.taughtSource ? undefined : questions;
  const read = [file, setPath, modelFlags.calibration, ...(modelFlags.taught ?? [])];
  const claim = await claimOutputs(plan.outputs, read, onNotice, plan.continued);
  const options = { set, columns: column, labels, format: inputFormat, delimiter, headerLine, encoding, sheet };

  let input: Input | undefined;
  let decider: Decider | undefined;
  let write: Write | undefined;
  async function load(choice: Parameters<FileJob['load']>[0] = {}): ReturnType<FileJob['load']> {
    write ??= await openStdout(modelFlags);
    await decider?.close();
    const temperature = modelFlags.calibration === undefined ? set?.temperature : undefined;
    const taught = [
      ...(modelFlags.taught ?? []),
      ...(set?.taughtSource && !plan.ignoresLessons ? [set.taughtSource] : []),
    ];
    decider = await Decider.load({
      overflow: 'truncate',
      temperature,
      ...loadOptionsOf(modelFlags),
      ...choice,
      taught,
      onNotice,
    });
    if (set) await decider.checkQuestions(writeJson(set.questions));
    return { decider, write, model: choice.model ?? modelFlags.model };
  }
  try {
    input = await openInput(file, options, onNotice);
    await run({ input, set, progress, outputs: claim.files, load });
  } finally {
    progress.stop();
    input?.close();
    await claim.release();
    await decider?.close();
  }
}

function checkLabelFlags(labels: FileJobPlan['labels'], set: QuestionSet | undefined): void {
  const unknown = [...(labels?.keys() ?? [])].find((id) => !set?.questions.has(id));
  if (unknown === undefined) return;
  const remedy = set ? `use ${listed([...set.questions.keys()])}` : 'give --questions SET';
  throw new KevError('invalid_option', `--label names the unknown question ${quote(unknown)}; ${remedy}`);
}

function checkLabelMap(labelMap: FileJobPlan['labelMap'], { rendered }: QuestionSet): void {
  for (const [name, option] of labelMap ?? []) {
    if (rendered.some((question) => typeof attempt(() => readLabel(option, question)) === 'number')) continue;
    throw new KevError(
      'invalid_option',
      `--label-map gives ${quote(name)} the label ${quote(option)}, which no question has; check its spelling`,
    );
  }
}
