#!/usr/bin/env node
import { CommanderError } from 'commander';
import { reportFailure } from './output.js';
import { createProgram } from './program.js';

// A closed or full stderr costs its lines, and never the work.
process.stderr.on('error', () => undefined);

try {
  await createProgram().parseAsync();
} catch (error) {
  // Commander also throws after it has printed the help or the version.
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : reportFailure(error);
}
