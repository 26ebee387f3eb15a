import type { Command } from 'commander';
import { addModelFlags, numberFlag } from '../../model-flags.js';
import { addReadingFlags, labelCommand, rateFlag, withOneFile } from '../rows/define.js';
import { PORT } from '../serve/define.js';
import { USUAL_PORT } from './port.js';

export function defineLabel(program: Command): void {
  const label = labelCommand(program, 'label', 'label rows in the browser, one key each, until the model can take over')
    .addHelpText('before', 'Example: kev-serve label inbox.csv "Which team?" --choice billing,delivery,technical\n')
    .option('--max-error <rate>', 'the error rate allowed among automated rows (default: 10%)', rateFlag)
    .option('--labels <file>', 'where the labels are kept (default: beside the file, as inbox.labels.csv)')
    .option('--out <file>', 'the taught file to write (default: beside the file, as inbox.taught.json)')
    .option('--embedder <name>', 'the sentence encoder to learn on, as for teach')
    .option('--date-facts', "add the gaps in days between a text's dates to it")
    .option('--host <address>', 'the address to listen on; any but loopback needs KEV_API_KEY', '127.0.0.1')
    .option('--allow-no-key', 'let other machines in with no KEV_API_KEY')
    .option('--port <n>', `0 picks a free one (default: ${USUAL_PORT}, if it is free)`, numberFlag(PORT))
    .option('--no-open', "print the page's address, and start no browser");
  addModelFlags(addReadingFlags(label)).action(async (first, rest, flags) =>
    (await import('./run.js')).label(...withOneFile([first, ...rest], flags)),
  );
}
