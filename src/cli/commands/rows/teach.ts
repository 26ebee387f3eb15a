import { KevError } from '../../../core/errors.js';
import { formatCount } from '../../../core/wording.js';
import { tableText } from '../../../jobs/eval/report-tables.js';
import { teachingTable, teachRows } from '../../../jobs/teach.js';
import { notice } from '../../../loading/notice.js';
import { EXIT_BAD_ROWS, type LabelFlags, PROBLEMS_SHOWN, withFileJob } from './file-job.js';

interface TeachFlags extends LabelFlags {
  readonly out: string;
  readonly maxError?: number;
  readonly embedder?: string;
  readonly json?: true;
}

export function teachFile(file: string, all: TeachFlags): Promise<void> {
  const { label: labels = new Map(), labelMap, maxError, embedder, json, out, ...flags } = all;
  if (!/\.json$/i.test(out)) throw new KevError('invalid_option', `--out would write to ${out}; give it a .json file`);
  return withFileJob(
    { file, flags, labels, labelMap, outputs: [{ flag: '--out', path: out, kind: 'taught' }], teaches: true },
    async ({ inputs, set, progress, outputs, load }) => {
      const { decider, write } = await load();
      let problems = 0;
      let rows = 0;
      progress.start(undefined);
      const taught = await teachRows(decider, inputs, {
        ...{ set, labelMap, maxError, embedder },
        onWarning: (warning) => progress.notice(`warning: ${warning}`),
        onRow: () => progress.advance(++rows),
        onProblem: (place, error) =>
          void (++problems <= PROBLEMS_SHOWN && progress.notice(`${place}: ${error.message}`)),
        onLearning: (question, share) => progress.learning(question, share),
      });
      progress.stop();
      await outputs.get('--out')?.save(taught.json);
      const report = { version: 1, served_by: decider.info.served_by, left_out: problems, questions: taught.questions };
      await write(
        `${json ? JSON.stringify(report, null, 2) : tableText(teachingTable(taught.questions, set?.tags))}\n`,
      );
      notice(`wrote ${out}; give it to --questions or --taught`);
      if (problems === 0) return;
      notice(`${formatCount(problems)} bad ${problems === 1 ? 'row or label was' : 'rows or labels were'} left out`);
      process.exitCode = EXIT_BAD_ROWS;
    },
  );
}
