import type { Command } from 'commander';
import { addModelFlags, DATE_FACTS, numberFlag } from '../../model-flags.js';
import { addReadingFlags, EMBEDDER, labelCommand, rateFlag, withOneFile } from '../rows/define.js';
import { PORT } from '../serve/define.js';
import { USUAL_PORT } from './port.js';

export function defineLabel(program: Command): void {
  const label = labelCommand(program, 'label', 'label rows in the browser, one key each, until the model can take over')
    .option('--max-error <rate>', 'how often the answers that nobody checks may be wrong (default: 10%)', rateFlag)
    .option('--labels <file>', 'where the labels are kept (default: beside the file, as inbox.labels.csv)')
    .option('--out <file>', 'where to save what is learned (default: beside the file, as inbox.taught.json)')
    .option('--embedder <name>', EMBEDDER)
    .option('--date-facts', DATE_FACTS)
    .option(
      '--host <address>',
      'the address to listen on; one that other machines can reach needs KEV_API_KEY',
      '127.0.0.1',
    )
    .option('--allow-no-key', 'let other machines in with no KEV_API_KEY')
    .option(
      '--port <n>',
      `the port to listen on; 0 picks a free one (default: ${USUAL_PORT}, if it is free)`,
      numberFlag(PORT),
    )
    .option('--no-open', "print the page's address, and start no browser");
  addModelFlags(addReadingFlags(label)).action(async (first, rest, flags) =>
    (await import('./run.js')).label(...withOneFile([first, ...rest], flags)),
  );
}
