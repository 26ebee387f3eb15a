import { z } from 'zod';
import { KevError } from '../../core/errors.js';
import { PLAYGROUND_LIMITS } from '../../core/playground.js';
import { mebibytes } from '../../core/wording.js';
import { encodingNamed } from '../../formats/text.js';
import { onThread } from '../../threads/on-thread.js';
import { startPassingWorker } from '../../threads/transport.js';
import type { Exchange } from '../exchange.js';
import { overLimit } from '../failure.js';
import { seconds } from '../limits.js';
import { type InboxFile, readingFlags } from './inbox.js';
import type { ReadingWorker } from './worker.js';

// A file that was dropped on the page, which comes after the labels that the browser has kept.

const { bytes: MOST_BYTES, readMs } = PLAYGROUND_LIMITS;
const readOnThread = onThread<ReadingWorker>(new URL('./worker.js', import.meta.url), 'reading', startPassingWorker);

export const UPLOAD = {
  bytes: MOST_BYTES,
  refusal(): KevError {
    const message = `the upload is over the ${mebibytes(MOST_BYTES)} limit; send part of it, or use "kev-serve label"`;
    return overLimit(413, 'playgroundBytes', MOST_BYTES, message);
  },
};

const settings = z.object({
  name: z.string().min(1).max(255, 'is over 255 characters; rename the file').default('the file'),
  'labels-bytes': z.coerce
    .number()
    .int()
    .min(0)
    .max(MOST_BYTES, `is over ${mebibytes(MOST_BYTES)}; use "kev-serve label"`)
    .default(0),
  column: z.string().optional(),
  'input-format': z
    .enum(['csv', 'tsv', 'json', 'jsonl', 'lines', 'mbox'], 'must be csv, tsv, json, jsonl, lines or mbox')
    .optional(),
  delimiter: z
    .string()
    .regex(/^[^"\r\n]$/, 'must be one character, and no quote or line break')
    .optional(),
  'header-line': z
    .string()
    .regex(/^[1-9]\d{0,3}$/, 'must be a line number from 1 to 9,999')
    .transform(Number)
    .optional(),
  encoding: z.string().optional(),
  sheet: z.string().optional(),
});

export async function readUpload(exchange: Exchange) {
  const { data, error } = settings.safeParse(Object.fromEntries(new URLSearchParams(exchange.query)));
  if (!data) throw new KevError('invalid_option', `--${String(error.issues[0]?.path[0])} ${error.issues[0]?.message}`);
  const {
    name,
    column,
    'labels-bytes': labelsBytes,
    'input-format': format,
    'header-line': headerLine,
    delimiter,
    sheet,
  } = data;
  const encoding = data.encoding === undefined ? undefined : encodingNamed(data.encoding);
  const body = await exchange.largeBody({ ...UPLOAD, bytes: MOST_BYTES + labelsBytes });
  const { stopping } = exchange.service;

  async function read<Name extends keyof ReadingWorker>(method: Name, argument: Parameters<ReadingWorker[Name]>[0]) {
    const timeout = AbortSignal.timeout(readMs);
    return readOnThread(method, argument, AbortSignal.any([timeout, stopping])).catch((failure) => {
      if (stopping.aborted) throw exchange.service.unavailable();
      if (!timeout.aborted) throw failure;
      throw overLimit(
        413,
        'readMs',
        readMs,
        `reading took over the limit of ${seconds(readMs)}; use "kev-serve label"`,
      );
    });
  }

  const origin = { name, bytes: body.subarray(labelsBytes) };
  const file: InboxFile = {
    name,
    flags: readingFlags({
      'input-format': format,
      delimiter,
      'header-line': headerLine,
      encoding: data.encoding,
      sheet,
    }),
    read: async (columns) =>
      read('readTable', {
        origin,
        options: { columns, format, delimiter, headerLine, encoding, sheet },
        isLimited: true,
      }),
  };
  const readSaved = () => (labelsBytes > 0 ? read('readLabels', body.subarray(0, labelsBytes)) : undefined);
  return { file, columns: column === undefined ? undefined : [column], readSaved };
}
