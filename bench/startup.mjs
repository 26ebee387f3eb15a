// From process start to the answer, on a second run.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { interleave, milliseconds, modelDirArgument, printMachine, printTable, times } from './support/measure.mjs';

const cwd = fileURLToPath(new URL('..', import.meta.url));
const modelDir = modelDirArgument();

const node =
  (...args) =>
  () =>
    milliseconds(() => execFileSync(process.execPath, args, { cwd, stdio: 'pipe' }));
const command = (...flags) =>
  node('dist/cli/main.js', '--request-json', 'examples/ticket.json', '--engine', 'portable', ...flags);
const script = (source, ...args) =>
  node('--input-type=module', '-e', `import { readFileSync } from 'node:fs'; ${source}`, ...args);

const plainLoad = `
  import { Kev } from 'kev-serve';
  const kev = await Kev.load({ modelDir: process.argv[1], engine: 'portable' });
  await kev.decide(readFileSync('examples/ticket.json', 'utf8'));`;
const librariesAlone = `
  import { PreTrainedTokenizer } from '@huggingface/transformers';
  import '@bufbuild/protobuf/wire'; import '@humanwhocodes/momoa'; import 'commander'; import 'zod';
  const read = (name) => JSON.parse(readFileSync('models/starter/tokenizer/' + name, 'utf8'));
  new PreTrainedTokenizer(read('tokenizer.json'), read('tokenizer_config.json'));`;

const ms = await interleave(
  {
    'the command': command('--model-dir', modelDir),
    'a plain load and one answer': script(plainLoad, modelDir),
    'the command, on the starter': command(),
    "the libraries and the starter's tokenizer": script(librariesAlone),
  },
  7,
);
const [quick, plain, starter, libraries] = Object.values(ms);
printMachine();
printTable(
  ['Case', 'Median ms'],
  Object.entries(ms).map(([name, value]) => [name, value.toFixed(0)]),
);
console.log(`The command is ${times(plain / quick)} faster than a plain load.`);
console.log(`The starter takes ${times(starter / libraries)} the time of its libraries and tokenizer.`);
