import { Argument, type Command, Option } from 'commander';
import { CHOICES } from '../../../runtime/options.js';
import { MODEL_DIR, MODEL_NAME } from '../../model-flags.js';

export function defineModelCommands(program: Command): void {
  program
    .command('pull')
    .description('download a model into the Hub cache, or check and update it, and print its folder')
    .argument('<name>', MODEL_NAME)
    .option('--embedder', 'the name is that of a sentence encoder, for teach and label')
    .option('--package <name>', 'the .mlpackage to download, when a Hub id has several')
    .addOption(
      new Option(
        '--engine <engine>',
        "only what this engine needs; auto is this machine's (default: all of the model)",
      ).choices(CHOICES.engine),
    )
    .action(async (name, flags) => (await import('./store.js')).pull(name, flags));

  program
    .command('models')
    .description('list the known models, and which are downloaded')
    .option('--json', 'print JSON')
    .action(async (flags) => (await import('./store.js')).models(flags));

  program
    .command('cache')
    .description('show or clear what kev-serve derived from models; downloads are never touched')
    .addArgument(new Argument('[action]', 'what to do').choices(['show', 'clear']).default('show'))
    .option('--json', 'print JSON')
    .action(async (action, flags) => (await import('./store.js')).cache(action, flags));

  const engines = CHOICES.engine.filter((engine) => engine !== 'auto');
  program
    .command('doctor')
    .description('check that each engine and compute unit gives the right answers on this machine')
    .option('--model <name>', `${MODEL_NAME} (default: KEV_MODEL, else starter)`)
    .option('--model-dir <dir>', MODEL_DIR)
    .option('--package <path>', 'the path or name of the one package to check')
    .addOption(new Option('--engine <engine>', 'check only this engine').choices(engines))
    .addOption(new Option('--units <units>', 'check only these compute units').choices(CHOICES.units))
    .option('--json', 'print JSON, for a bug report')
    .action(async (flags) => (await import('./doctor.js')).doctor(flags));
}
