export const LOG_LEVELS = ['info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export type Log = (level: Exclude<LogLevel, 'silent'>, msg: string, fields?: object) => void;

/** What may wait for a reader that has stopped reading. */
const BACKLOG_BYTES = 2 ** 20;

/** One JSON object a line. A stuck or closed `output` costs lines, which are counted, and never a request. */
export function createLog(least: LogLevel, output: NodeJS.WriteStream): Log {
  let dropped = 0;
  output.on('error', () => undefined);
  return (level, msg, fields) => {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(least)) return;
    if (output.writableLength > BACKLOG_BYTES) {
      dropped++;
      return;
    }
    const line = { time: new Date().toISOString(), level, msg, ...fields, lines_dropped: dropped || undefined };
    dropped = 0;
    output.write(`${JSON.stringify(line)}\n`);
  };
}
