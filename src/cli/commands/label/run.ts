import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { KevError, messageOf } from '../../../core/errors.js';
import { writeJson } from '../../../core/json/write.js';
import type { Questions } from '../../../core/playground.js';
import type { QuestionSet } from '../../../core/question-set.js';
import { counted } from '../../../core/wording.js';
import { encodingNamed } from '../../../formats/text.js';
import type { Log } from '../../../http/log.js';
import { type InboxFile, readingFlags } from '../../../http/playground/inbox.js';
import { readTable } from '../../../http/playground/read-table.js';
import { Sitting, stemOf } from '../../../http/playground/sitting.js';
import { modelFlagsOf } from '../../../http/playground/sittings.js';
import { type ServerOptions, startServer } from '../../../http/server.js';
import { notice } from '../../../loading/notice.js';
import { loadOptionsOf } from '../../model-flags.js';
import { openStdout } from '../../output.js';
import { endProgress } from '../../progress.js';
import { readQuestions } from '../../questions.js';
import { checkLabelMap, type LabelFlags, labelColumns } from '../rows/file-job.js';
import { taughtColumns } from '../rows/taught-columns.js';
import { apiKeyOf } from '../serve/environment.js';
import { firstStopSignal } from '../serve/stop-signal.js';
import { claimDisk } from './disk.js';
import { USUAL_PORT } from './port.js';
import { takeColumns } from './take-columns.js';

interface Flags extends LabelFlags {
  readonly maxError?: number;
  readonly labels?: string;
  readonly out?: string;
  readonly embedder?: string;
  readonly host: string;
  readonly port?: number;
  readonly allowNoKey?: boolean;
  readonly open: boolean;
}

/** The page shows a refusal itself. Only the server's own faults are worth a line here. */
const log: Log = (level, _, fields) => level === 'error' && notice(String((fields as { error?: string }).error));

export async function label(path: string, flags: Flags): Promise<void> {
  const { question, questions, choice, scale, tags, label: named, labelMap, ...rest } = flags;
  const { column, allColumns, inputFormat, delimiter, headerLine, encoding, sheet, ...others } = rest;
  const { maxError, labels, out, embedder, host, port, allowNoKey, open, ...modelFlags } = others;
  if (path === '-')
    throw new KevError('invalid_option', 'label keeps its work beside the rows, so give a file, such as inbox.csv');
  const set = await readQuestions(question, flags, notice);
  const columnOf = labelColumns(named ?? new Map(), set);
  if (set) checkLabelMap(labelMap, set);
  const taught = await taughtColumns(set?.taughtSource ? [set.taughtSource] : [], set);
  const reading = { allColumns, preferredColumns: taught?.columns, format: inputFormat, delimiter, headerLine, sheet };
  const options = { ...reading, encoding: encoding === undefined ? undefined : encodingNamed(encoding) };
  const file: InboxFile = {
    name: path,
    flags: readingFlags({ 'input-format': inputFormat, delimiter, 'header-line': headerLine, encoding, sheet }),
    read: (columns) => readTable({ origin: path, options: { ...options, columns }, isLimited: false }),
  };

  const paths = { labels: labels ?? `${stemOf(path)}.labels.csv`, taught: out ?? `${stemOf(path)}.taught.json` };
  // A taught file that gives the questions may be the one that is written.
  const disk = await claimDisk(paths, [path, set?.taughtSource ? undefined : questions], notice);
  try {
    const given = set && questionsOf(set, questions === undefined);
    const sitting = await Sitting.open({
      ...{ file, disk, set, embedder },
      saved: await disk.readChanged(given),
      setup: { questions: given, columns: column ?? set?.columns, maxError },
      flags: { model: modelFlagsOf(modelFlags), serve: [] },
      notify: notice,
    });
    const id = createHash('sha256').update(resolve(paths.labels)).digest('hex').slice(0, 16);
    await takeColumns(sitting, columnOf, labelMap ?? new Map());
    const model = loadOptionsOf(modelFlags);
    await serveUntilStopped(
      { model, host, allowNoKey, log, apiKey: apiKeyOf(process.env), onDisk: { id, sitting } },
      flags,
    );
  } finally {
    await disk.release();
  }
}

/** Every question on a command line has the same id, so only its words tell it from the last one that was asked. */
function questionsOf({ questions, rendered, tags }: QuestionSet, isFromFlags: boolean): Questions {
  const keys = rendered.map(({ id, type, instructions, keys: names, options }) => [
    isFromFlags && !tags ? `${type} ${instructions}` : id,
    ...{ noul: [], choice: names, score: options }[type],
  ]);
  return { json: writeJson(questions), areTags: !!tags, keys };
}

async function serveUntilStopped(options: Omit<ServerOptions, 'port'>, { port, open }: Flags): Promise<void> {
  const { sitting } = options.onDisk as NonNullable<ServerOptions['onDisk']>;
  const write = await openStdout(options.model);
  // On the same port, a page that was left open finds the command again, and sends what it could not save.
  const server = await startServer({ ...options, port: port ?? USUAL_PORT }).catch((error) => {
    if (port === undefined && error.code === 'listen_failed') return startServer({ ...options, port: 0 });
    throw error;
  });
  try {
    const stopSignal = firstStopSignal();
    if (await Promise.race([server.ready, stopSignal])) return;
    endProgress();
    const { names, file } = sitting.view();
    for (const message of file.notices) notice(message);
    notice(`open the address below to label your rows. Labels are saved in ${names.labels} as you go; Ctrl+C stops.`);
    await write(`${server.url}\n`);
    if (open && process.stdout.isTTY) {
      const { default: openBrowser } = await import('open');
      await openBrowser(server.url).catch((error) =>
        notice(`no browser was started (${messageOf(error)}); open the address`),
      );
    }
    await stopSignal;
    if (sitting.view().isLearning) notice('finishing the taught file; press Ctrl+C again to stop without it');
    await sitting.finish();
    const { counts, standings } = sitting.view();
    if (counts.labelled === 0) return;
    notice(`${names.labels} holds ${counted(counts.labelled, 'labelled row')}. Run this again to carry on.`);
    for (const { title, sentence } of standings) notice(`${title} ${sentence}`);
    if (standings.some(({ accuracy }) => accuracy !== null))
      notice(`what was learned is in ${names.taught}. To answer rows with it, give it to batch as --questions.`);
  } finally {
    await server.close();
  }
}
