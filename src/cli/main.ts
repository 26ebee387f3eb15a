#!/usr/bin/env node
// This file imports nothing at first, since a call to a server takes less time than loading the other commands.

const [command, ...args] = process.argv.slice(2);
const isQuestion = command === 'ask' || command === 'grep';
if (isQuestion) {
  // Node's own status for a crash is 1, which would read as no.
  process.on('uncaughtException', (error) => {
    console.error('kev-serve: error [internal]: unexpected failure; please report it\n', error);
    process.exit(2);
  });
}

/** As tools/build-client.mjs wrote it. Under another Node than the build's, it is compiled here. */
function loadClient(): typeof import('./client.js') {
  const { existsSync, readFileSync } = process.getBuiltinModule('node:fs');
  const { Script } = process.getBuiltinModule('node:vm');
  const { createRequire } = process.getBuiltinModule('node:module');
  const source = new URL('client.bundle.js', import.meta.url);
  const compiled = new URL(`client.${process.version}-${process.platform}-${process.arch}.bin`, source);
  const cachedData = existsSync(compiled) ? readFileSync(compiled) : undefined;
  const script = new Script(readFileSync(source, 'utf8'), { filename: source.href, cachedData });
  return script.runInThisContext()({}, createRequire(source));
}

const mayAskServer = isQuestion && (process.env.KEV_SERVER || args.some((arg) => arg.startsWith('--server')));
// Node 21 and the first releases of 22 lack `getBuiltinModule`.
const isDone = mayAskServer && 'getBuiltinModule' in process && (await loadClient().askServer());
if (!isDone) await (await import('./program.js')).runProgram();
