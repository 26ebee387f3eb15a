import type { Command } from 'commander';
import { POSITIVE } from '../../../runtime/options.js';
import { addModelFlags, numberFlag } from '../../model-flags.js';

export function defineBench(program: Command): void {
  const command = program
    .command('bench')
    .description('measure how fast a model answers on this machine')
    .option('--request-json <file>', 'the request to time (default: a short ticket with one choice)')
    .option('--seconds <n>', 'how long to measure latency, and then throughput', numberFlag(POSITIVE), 3)
    .option('--json', 'print JSON');
  addModelFlags(command).action(async (flags) => {
    // Here a default must not narrow the choice.
    const given = (name: string) => (command.getOptionValueSource(name) === 'cli' ? flags[name] : undefined);
    const engine = given('engine') === 'auto' ? undefined : given('engine');
    await (await import('./run.js')).bench({ ...flags, engine, units: given('units') });
  });
}
