import { basename } from 'node:path';
import { KevError } from '../../../core/errors.js';
import { formatCount } from '../../../core/wording.js';
import { checkTableName, tableFile } from '../../../formats/table-line.js';
import { evaluate } from '../../../jobs/eval/evaluate.js';
import { mistakesTable } from '../../../jobs/eval/mistakes.js';
import { reportHtml } from '../../../jobs/eval/report-html.js';
import { reportText } from '../../../jobs/eval/report-tables.js';
import { notice } from '../../../loading/notice.js';
import { calibrationJson } from '../../../store/calibration.js';
import { EXIT_BAD_ROWS, type LabelFlags, PROBLEMS_SHOWN, withFileJob } from './file-job.js';

interface EvalFlags extends LabelFlags {
  readonly maxError: number;
  readonly json?: true;
  readonly report?: string;
  readonly fit?: string;
  readonly threshold?: number;
  readonly mistakes?: string;
}

export function evaluateFile(file: string, all: EvalFlags): Promise<void> {
  const {
    label: labels = new Map(),
    labelMap,
    maxError,
    threshold,
    json,
    report: pagePath,
    fit: fitPath,
    mistakes: mistakesPath,
    ...flags
  } = all;
  // In "eval --fit rows.csv", the flag takes the rows' name for its own.
  if (fitPath !== undefined && !/\.json$/i.test(fitPath)) {
    throw new KevError('invalid_option', `--fit would write to ${fitPath}; give it a .json file, or put it last`);
  }
  checkTableName('--mistakes', mistakesPath);
  const outputs = [
    { flag: '--report', path: pagePath, kind: 'report' },
    { flag: '--fit', path: fitPath, kind: 'calibration' },
    { flag: '--mistakes', path: mistakesPath, kind: 'mistakes' },
  ] as const;
  return withFileJob({ file, flags, labels, labelMap, outputs }, async (job) => {
    const { input, set, progress } = job;
    const { decider, write } = await job.load();
    progress.start(input.lastLine);
    const onRow = progress.advance.bind(progress);
    const wanted = { fits: fitPath !== undefined, keepsMistakes: mistakesPath !== undefined };
    const { report, mistakes } = await evaluate(decider, input.rows, {
      set,
      labelMap,
      maxError,
      threshold,
      ...wanted,
      onRow,
    });
    progress.finish();

    await write(json ? `${JSON.stringify(report, null, 2)}\n` : reportText(report));
    await job.outputs.get('--report')?.save(reportHtml(report, basename(input.name)));
    if (mistakesPath !== undefined) {
      const text = tableFile(
        mistakesPath,
        mistakesTable(input.header, mistakes),
        input.survey?.isMarkedOrLegacy === true,
      );
      await job.outputs.get('--mistakes')?.save(text);
    }
    if (fitPath !== undefined && report.fit) {
      await job.outputs
        .get('--fit')
        ?.save(calibrationJson(report.fit.temperature, await decider.identity(), report.fit.rows));
      notice(`saved the temperature; use it with --calibration ${fitPath}`);
    }
    for (const { line, message } of report.problems.slice(0, PROBLEMS_SHOWN)) notice(`line ${line}: ${message}`);
    const unshown = report.problem_count - PROBLEMS_SHOWN;
    if (unshown > 0) notice(`${formatCount(unshown)} more rows or labels could not be scored; --json lists up to 100`);
    // A refusal is a finding about the model, not a fault in the file.
    if (report.bad_rows > 0) process.exitCode = EXIT_BAD_ROWS;
  });
}
