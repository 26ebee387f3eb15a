import cliProgress from 'cli-progress';
import { FOREIGN_STATE, foreignRows } from '../../../core/language.js';
import { formatCount, quote } from '../../../core/wording.js';
import { notice } from '../../../loading/notice.js';

const WIDTH_CHARACTERS = 24;
/** Rows finish in bursts, so the estimate looks back over many. */
const ETA_ROWS = 1000;
const WARNINGS_SHOWN = 5;

/** A bar on stderr, if that is a terminal. It counts the input's lines, which are known before its rows are. */
export class RowProgress {
  private bar: cliProgress.SingleBar | undefined;
  private rows = 0;
  private readonly counts = { read: 0, foreign: 0 };
  private readonly warned = new Set<string>();
  /** The question set's, which every row then repeats. */
  private readonly setWarnings = new Set<string>();

  /** Input with no `lineCount`, such as a pipe, gets a count of rows without a bar. */
  start(lineCount: number | undefined, done = { line: 0, rows: 0 }): void {
    if (!process.stderr.isTTY) return;
    this.rows = done.rows;
    this.bar = new cliProgress.SingleBar({
      format: lineCount
        ? '[{bar}] {percentage}% | {rows} rows | ETA {eta_formatted}'
        : '{rows} rows | {duration_formatted}',
      formatTime: (seconds, options, step) =>
        Number.isFinite(seconds) ? cliProgress.Format.TimeFormat(seconds, options, step) : '…',
      barsize: WIDTH_CHARACTERS,
      etaBuffer: ETA_ROWS,
      clearOnComplete: true,
      // Otherwise it turns the terminal's wrapping off, and a killed run would leave it so.
      linewrap: true,
    });
    this.bar.start(lineCount ?? Number.MAX_SAFE_INTEGER, done.line, { rows: formatCount(this.rows) });
  }

  /** Each warning is shown for the first row that has it. Foreign rows are only counted, for `finish`. */
  advance(line: number, warnings: readonly string[] = []): void {
    this.counts.read++;
    if (warnings.includes(FOREIGN_STATE)) this.counts.foreign++;
    for (const warning of warnings.filter((each) => each !== FOREIGN_STATE)) {
      if (this.warned.size >= WARNINGS_SHOWN || this.warned.has(warning) || this.setWarnings.has(`warning: ${warning}`))
        continue;
      this.warned.add(warning);
      this.notice(`warning: first on line ${line}, ${warning}`);
    }
    this.bar?.update(line, { rows: formatCount(++this.rows) });
  }

  /** Follows the rows, for `teach`. */
  learning(question: string, share: number): void {
    if (share > 0 || !process.stderr.isTTY) return void this.bar?.update(share);
    this.stop();
    const format = (_: unknown, { progress }: { progress: number }): string =>
      `learning ${quote(question)}: ${Math.floor(100 * progress)}%`;
    this.bar = new cliProgress.SingleBar({ format, clearOnComplete: true, linewrap: true });
    this.bar.start(1, 0);
  }

  setNotice(message: string): void {
    this.setWarnings.add(message);
    this.notice(message);
  }

  /** Takes the bar's line. The bar comes back below. */
  notice(message: string): void {
    if (this.bar) process.stderr.write('\r\x1b[K');
    notice(message);
  }

  /** After the last row. */
  finish(): void {
    this.stop();
    const { foreign, read } = this.counts;
    if (foreign > 0) notice(`warning: ${foreignRows(foreign, read)}`);
  }

  stop(): void {
    this.bar?.stop();
    this.bar = undefined;
  }
}
