#!/usr/bin/env node

/** An input that was opened ahead and never ends would keep the process alive. */
const LINGER_MS = 100;

const args = process.argv.slice(2);
const isQuestion = args[0] === 'ask' || args[0] === 'grep';
if (isQuestion) {
  // Node's own status for a crash is 1, which would read as no. So this comes before any import.
  process.on('uncaughtException', (error) => {
    console.error('kev-serve: error [internal]: unexpected failure; please report it\n', error);
    process.exit(2);
  });
}

await (await import('./program.js')).runProgram(args);
if (isQuestion) setTimeout(() => process.exit(), LINGER_MS).unref();
