import { attempt, KevError } from '../../../core/errors.js';
import { writeJson } from '../../../core/json/write.js';
import { readLabel } from '../../../core/labels.js';
import type { LoadOptions } from '../../../core/options.js';
import type { QuestionSet } from '../../../core/question-set.js';
import { listed, quote } from '../../../core/wording.js';
import { claimOutputs, type Output, type OutputFile } from '../../../files/outputs.js';
import { labelledIds } from '../../../formats/columns.js';
import { fileIn } from '../../../formats/folder.js';
import { type Input, openInput } from '../../../formats/open-input.js';
import type { InputFormat } from '../../../formats/row.js';
import { encodingNamed } from '../../../formats/text.js';
import { Decider } from '../../../runtime/decider.js';
import { checkLoadOptions } from '../../../runtime/options.js';
import { loadOptionsOf, type ModelFlags } from '../../model-flags.js';
import { openStdout, type Write } from '../../output.js';
import { type QuestionFlags, readQuestions } from '../../questions.js';
import { RowProgress } from './row-progress.js';
import { columnsWarning, taughtColumns } from './taught-columns.js';

// What batch, eval and teach all do before their first row, cheapest checks first.

/** The run finished, but some rows were bad. */
export const EXIT_BAD_ROWS = 3;
export const PROBLEMS_SHOWN = 10;

export interface FileFlags extends ModelFlags, QuestionFlags {
  readonly question?: string | undefined;
  /** Read as the first file is, and with its columns. */
  readonly moreFiles?: readonly string[];
  readonly column?: string[];
  readonly allColumns?: boolean;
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
  /** `input`, and then those of `moreFiles`. */
  readonly inputs: readonly Input[];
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
  /** Takes only the questions and columns of a taught file. */
  readonly teaches?: boolean;
}

export async function withFileJob(plan: FileJobPlan, run: (job: FileJob) => Promise<void>): Promise<void> {
  const { file, flags } = plan;
  const { question, questions, choice, scale, tags, moreFiles = [], ...others } = flags;
  const { column, allColumns, inputFormat, delimiter, headerLine, encoding: label, sheet, ...modelFlags } = others;
  const encoding = label === undefined ? undefined : encodingNamed(label);
  checkLoadOptions(modelFlags);
  if (file === '-' && (process.stdin.isTTY || questions === '-')) {
    throw new KevError('invalid_option', 'there are no rows to read; give a file, or pipe them in');
  }
  const progress = new RowProgress();
  const onNotice = (message: string): void => progress.notice(message);
  const set = await readQuestions(question, flags, (message) => progress.setNotice(message));
  const labels = plan.labels && labelColumns(plan.labels, set);
  if (set) checkLabelMap(plan.labelMap, set);
  // Teaching again may replace the taught file that gave the questions.
  const setPath = plan.teaches && set?.taughtSource ? undefined : questions;
  const files = await Promise.all([file, ...moreFiles].map((path) => (path === '-' ? path : fileIn(path))));
  const read = [...files, setPath, modelFlags.calibration, ...(modelFlags.taught ?? [])];
  const sources = [...(modelFlags.taught ?? []), ...(set?.taughtSource ? [set.taughtSource] : [])];
  const taught = await taughtColumns(sources, set);
  const claim = await claimOutputs(plan.outputs, read, onNotice, plan.continued);
  const options = {
    set,
    columns: column,
    preferredColumns: taught?.columns,
    allColumns: allColumns ?? taught?.isWholeRow,
    labels,
    format: inputFormat,
    delimiter,
    headerLine,
    encoding,
    sheet,
    // A first pass gives the checkpoint its hash, a table its byte order mark, and the bar its length.
    surveys: claim.files.size > 0 || process.stderr.isTTY === true,
  };

  const inputs: Input[] = [];
  let decider: Decider | undefined;
  let write: Write | undefined;
  async function load(choice: Parameters<FileJob['load']>[0] = {}): ReturnType<FileJob['load']> {
    write ??= await openStdout(modelFlags);
    await decider?.close();
    const temperature = modelFlags.calibration === undefined ? set?.temperature : undefined;
    decider = await Decider.load({
      overflow: 'scan',
      throughput: true,
      temperature,
      ...loadOptionsOf(modelFlags),
      ...choice,
      taught: plan.teaches ? [] : sources,
      onNotice,
    });
    if (set) await decider.checkQuestions(writeJson(set.questions));
    return { decider, write, model: choice.model ?? modelFlags.model };
  }
  try {
    for (const path of files) {
      inputs.push(await openInput(path, { ...options, columns: column ?? inputs[0]?.columns }, onNotice));
    }
    const warning = taught && columnsWarning(taught, inputs[0] as Input);
    if (warning && !plan.teaches) onNotice(`warning: ${warning}`);
    await run({ input: inputs[0] as Input, inputs, set, progress, outputs: claim.files, load });
  } finally {
    progress.stop();
    for (const input of inputs) input.close();
    await claim.release();
    await decider?.close();
  }
}

/** `--label COLUMN` comes with an empty question, and stands for the only one. */
export function labelColumns(labels: ReadonlyMap<string, string>, set: QuestionSet | undefined): Map<string, string> {
  const ids = labelledIds({ set });
  return new Map(
    Array.from(labels, ([given, column]) => {
      const id = given === '' && ids.length === 1 ? ids[0] : ids.find((each) => each === given);
      if (id !== undefined) return [id, column];
      const problem = given === '' ? 'needs QUESTION=COLUMN' : `names the unknown question ${quote(given)}`;
      throw new KevError(
        'invalid_option',
        `--label ${problem}; ${set ? `use ${listed(ids)}` : 'give --questions FILE'}`,
      );
    }),
  );
}

export function checkLabelMap(labelMap: FileJobPlan['labelMap'], { rendered, tags, questions }: QuestionSet): void {
  for (const [name, option] of labelMap ?? []) {
    if (tags && questions.has(option)) continue;
    if (rendered.some((question) => typeof attempt(() => readLabel(option, question)) === 'number')) continue;
    throw new KevError(
      'invalid_option',
      `--label-map gives ${quote(name)} the label ${quote(option)}, which no question has; check its spelling`,
    );
  }
}
