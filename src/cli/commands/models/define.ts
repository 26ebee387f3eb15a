import { Argument, type Command, Option } from 'commander';
import { CHOICES } from '../../../runtime/options.js';
import { MODEL_DIR, MODEL_NAME } from '../../model-flags.js';

export function defineModelCommands(program: Command): void {
  program
    .command('pull')
    .description('download, repair or update a model, and print its folder')
    .argument('<name>', MODEL_NAME)
    .option('--embedder', 'download a model for the --embedder of teach and label')
    .option('--package <name>', 'which .mlpackage to download, if the model has several')
    .addOption(
      new Option('--engine <engine>', "download only what this engine needs; auto is this machine's").choices(
        CHOICES.engine,
      ),
    )
    .action(async (name, flags) => (await import('./store.js')).pull(name, flags));

  program
    .command('models')
    .description('list the known models, and which are downloaded')
    .option('--json', 'print JSON')
    .action(async (flags) => (await import('./store.js')).models(flags));

  program
    .command('cache')
    .description('show or clear what kev-serve made from models, which leaves downloads alone')
    .addArgument(new Argument('[action]', 'what to do').choices(['show', 'clear']).default('show'))
    .option('--json', 'print JSON')
    .action(async (action, flags) => (await import('./store.js')).cache(action, flags));

  const engines = CHOICES.engine.filter((engine) => engine !== 'auto');
  program
    .command('doctor')
    .description('check that a model gives the right answers on this machine')
    .option('--model <name>', `${MODEL_NAME} (default: KEV_MODEL, else starter)`)
    .option('--model-dir <dir>', MODEL_DIR)
    .option('--package <path>', 'which .mlpackage to check, if the model has several')
    .addOption(new Option('--engine <engine>', 'check only this engine').choices(engines))
    .addOption(new Option('--units <units>', 'check only this hardware').choices(CHOICES.units))
    .option('--json', 'print JSON, for a bug report')
    .action(async (flags) => (await import('./doctor.js')).doctor(flags));
}
