#!/usr/bin/env node
// This file imports almost nothing at first, since a call to a server takes less time than loading the other commands.
import { createRequire } from 'node:module';

// A closed or full stderr costs its lines, and never the work.
process.stderr.on('error', () => undefined);

const [command, ...args] = process.argv.slice(2);
const isQuestion = command === 'ask' || command === 'grep';
if (isQuestion) {
  // Node's own status for a crash is 1, which would read as no.
  process.on('uncaughtException', (error) => {
    console.error('kev-serve: error [internal]: unexpected failure; please report it\n', error);
    process.exit(2);
  });
}

const mayAskServer = isQuestion && (process.env.KEV_SERVER || args.some((arg) => arg.startsWith('--server')));
const client = (): typeof import('./client.js') => createRequire(import.meta.url)('./client.cjs');

if (!(mayAskServer && (await client().askServer()))) await (await import('./program.js')).runProgram();
