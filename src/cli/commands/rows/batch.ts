import { extname } from 'node:path';
import { KevError } from '../../../core/errors.js';
import { writeJson } from '../../../core/json/write.js';
import { counted, formatCount } from '../../../core/wording.js';
import { checkTableName, tableFile } from '../../../formats/table-line.js';
import { encodingNamed } from '../../../formats/text.js';
import { type Checkpoint, type RunIdentity, readCheckpoint } from '../../../jobs/batch/checkpoint.js';
import { jsonLinesFormat, type OutputFormat, type RowStatus, tableFormat } from '../../../jobs/batch/formats.js';
import { headerLineOf, openOutputFile, type Sink } from '../../../jobs/batch/output-file.js';
import { batchRecords } from '../../../jobs/batch/run.js';
import { RowsToLabel, readEarlierSheet } from '../../../jobs/batch/to-label.js';
import { modelThatMade } from '../../../loading/locate-model.js';
import { notice } from '../../../loading/notice.js';
import { tokenizerFiles } from '../../../loading/tokenizer-files.js';
import type { Decider } from '../../../runtime/decider.js';
import { isFormerBuild } from '../../../store/catalogue.js';
import { fileSize } from '../../../store/disk-usage.js';
import type { Write } from '../../output.js';
import { EXIT_BAD_ROWS, type FileFlags, type FileJob, withFileJob } from './file-job.js';

const ERRORS_SHOWN = 5;

type FormatName = 'jsonl' | 'csv' | 'tsv';
type Counts = Record<RowStatus, number>;

interface BatchFlags extends FileFlags {
  readonly out?: string;
  readonly format?: FormatName;
  readonly resume?: true;
  readonly toLabel?: string;
  readonly toLabelRows: number;
}

export async function batch(file: string, all: BatchFlags): Promise<void> {
  const { out: given, format: named, resume, toLabel, toLabelRows, ...flags } = all;
  const out = given === '-' ? undefined : given;
  const formatName = named ?? formatNamedBy(out);
  if (resume && out === undefined) throw new KevError('invalid_option', '--resume continues a file; give --out FILE');
  checkTableName('--to-label', toLabel);

  const outputs = [
    { flag: '--out', path: out, kind: 'results' },
    { flag: '--to-label', path: toLabel, kind: 'kept' },
  ] as const;
  // An output that is empty or gone starts afresh, whatever its checkpoint says.
  const saved = resume && out !== undefined && (await fileSize(out)) ? await readCheckpoint(out) : undefined;
  // A run that began on whole rows goes on with them.
  if (saved && !saved.settings?.['--column']) Object.assign(flags, { allColumns: true });
  // Version 1 cut long texts unless it was told otherwise.
  if (saved?.version === 1) Object.assign(flags, { overflow: flags.overflow ?? 'truncate' });
  const version1Header = saved?.version === 1 ? await headerLineOf(out as string) : undefined;
  return withFileJob({ file, flags, outputs, continued: resume && '--out' }, async (job) => {
    const outFile = job.outputs.get('--out');
    const { input, set, progress } = job;
    if (toLabel !== undefined && (resume || !set)) {
      const message =
        '--to-label picks rows for one set of questions; give a question or --questions FILE, and leave out --resume';
      throw new KevError('invalid_option', message);
    }
    if (resume && !input.survey) {
      throw new KevError('invalid_option', '--resume cannot tell whether piped input has changed; give it as a file');
    }
    // A table with no questions is refused before the model loads.
    outputFormat(formatName, job, flags, false);
    const earlier = set && toLabel !== undefined ? await readEarlierSheet(toLabel, input, set) : undefined;
    const { decider, write, model } = await (resume && out !== undefined
      ? loadToResume(job, out, saved, flags)
      : job.load());
    const format = outputFormat(formatName, job, flags, out !== undefined, version1Header);
    const seen = decider.taught?.files.flatMap(({ inputs }) => [...(inputs?.seen ?? [])]) ?? [];
    const sample = earlier && new RowsToLabel(toLabelRows, earlier, seen);
    const rows = input.rows[Symbol.asyncIterator]();
    const counts: Counts = { answered: 0, truncated: 0, failed: 0 };
    const kept = { line: 0, rows: 0 };
    const onKept = (line: number, status: RowStatus): void => {
      counts[status]++;
      kept.rows++;
      kept.line = line;
    };
    const isOnFormerBuild = !!saved && isFormerBuild(saved.model, await decider.identity());
    const sink = !outFile
      ? await stdoutSink(write, format)
      : await openOutputFile({
          output: outFile,
          format,
          identity: await identityOf(job, decider, { ...flags, model }, formatName),
          resume: resume && { rows, onKept, isOnFormerBuild },
        });
    if (kept.rows > 0) notice(`resuming after ${counted(kept.rows, 'row')}`);
    if (kept.rows > 0 && isOnFormerBuild) {
      notice('those were answered before the starter was retrained; leave out --resume to answer all rows alike');
    }
    // Results on the same terminal would tear the bar.
    if (out !== undefined || !process.stdout.isTTY) progress.start(input.lastLine, kept);
    try {
      for await (const record of batchRecords(decider, { [Symbol.asyncIterator]: () => rows }, set, format)) {
        if (!(await sink.write(record.text))) return;
        counts[record.status]++;
        const { row, result } = record;
        if (!(result instanceof KevError)) sample?.add(row);
        else if (counts.failed <= ERRORS_SHOWN) progress.notice(`line ${row.line}: ${result.message}`);
        progress.advance(row.line, result instanceof KevError ? [] : result.warnings);
      }
    } finally {
      await sink.close();
    }
    progress.finish();
    if (toLabel !== undefined && set && sample) {
      // A person may have gone on labelling while the rows were answered.
      const latest = await readEarlierSheet(toLabel, input, set);
      const hasMark = latest.hasMark || input.survey?.isMarkedOrLegacy === true;
      await job.outputs.get('--to-label')?.save(tableFile(toLabel, sample.sheet(input, set, latest), hasMark));
    }
    summarize(counts, decider.info.max_tokens, out);
  });
}

async function loadToResume(
  job: FileJob,
  out: string,
  saved: Checkpoint | undefined,
  flags: FileFlags,
): ReturnType<FileJob['load']> {
  const model = modelThatMade(out, saved?.model, { ...flags, notify: notice });
  const loaded = await job.load({ model });
  const { served_by, max_tokens } = loaded.decider.info;
  // An early checkpoint may be of a model that had no fast graph then, and so a shorter window.
  const hadShorterWindow = !saved?.files && Number(saved?.settings?.['--max-tokens']) < max_tokens;
  if (!hadShorterWindow || served_by.graph !== 'fast') return loaded;
  notice(`${out} was begun with a shorter window, so it is continued on the faithful graph`);
  return job.load({ model, graph: 'faithful' });
}

function formatNamedBy(out = ''): FormatName {
  const extension = extname(out).toLowerCase().slice(1);
  if (/^(xlsx?|ods|numbers)$/.test(extension)) {
    throw new KevError('invalid_option', 'batch writes no workbooks; give --out a .csv file, which spreadsheets open');
  }
  return extension === 'csv' || extension === 'tsv' ? extension : 'jsonl';
}

function outputFormat(
  name: FormatName,
  { input, set }: FileJob,
  flags: FileFlags,
  isFile: boolean,
  version1Header?: string,
): OutputFormat {
  if (name === 'jsonl') return jsonLinesFormat(set?.tags);
  if (!set) {
    throw new KevError(
      'invalid_option',
      "a table's answer columns come from its questions; give one, or --questions FILE",
    );
  }
  const hasMark = isFile && input.survey?.isMarkedOrLegacy === true;
  return tableFormat({
    header: input.header,
    set,
    version1Header,
    hasEvidence: (flags.overflow ?? 'scan') === 'scan',
    delimiter: name === 'csv' ? ',' : '\t',
    hasMark,
  });
}

async function stdoutSink(write: Write, { preamble }: OutputFormat): Promise<Sink> {
  if (preamble) await write(preamble);
  return { write, close: async () => undefined };
}

async function identityOf(
  { input, set }: FileJob,
  decider: Decider,
  flags: FileFlags,
  format: FormatName,
): Promise<RunIdentity | undefined> {
  if (!input.survey) return undefined;
  const { info } = decider;
  return {
    input: input.survey.sha256,
    model: (await decider.identity()).fingerprint,
    files: await tokenizerFiles(flags),
    questions: writeJson(set?.questions ?? null),
    settings: {
      '--format': format,
      columns: set?.columns,
      '--input-format': flags.inputFormat,
      '--delimiter': flags.delimiter,
      '--header-line': flags.headerLine,
      '--encoding': flags.encoding && encodingNamed(flags.encoding),
      '--sheet': flags.sheet,
      // After the flags above, since a change in one of them may be why other columns were chosen.
      '--column': input.columns,
      '--engine': info.served_by.engine,
      '--precision': info.served_by.precision,
      '--temperature': info.temperature,
      '--max-tokens': info.max_tokens,
      '--overflow': flags.overflow ?? 'scan',
      '--date-facts': flags.dateFacts,
      '--taught': decider.taught?.files.map(({ checksum }) => checksum.slice(0, 16)),
    },
  };
}

function summarize({ answered, truncated, failed }: Counts, maxTokens: number, out: string | undefined): void {
  const total = counted(answered + truncated + failed, 'row');
  if (truncated > 0) {
    notice(
      `warning: ${formatCount(truncated)} of ${total} did not fit ${formatCount(maxTokens)} tokens and got an answer from ` +
        'their start only, marked "truncated" and for review; --overflow scan, the default, reads all of each',
    );
  }
  if (failed > 0) {
    notice(`${formatCount(failed)} of ${total} failed; the results hold an error for each`);
    process.exitCode = EXIT_BAD_ROWS;
  } else if (out !== undefined && process.stderr.isTTY) notice(`wrote ${total} to ${out}`);
}
