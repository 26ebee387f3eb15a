import { setImmediate as nextTurn } from 'node:timers/promises';
import { notice } from '../../../loading/notice.js';
import { startMcp } from '../../../mcp/server.js';
import { checkLoadOptions } from '../../../runtime/options.js';
import { loadOptionsOf, type ModelFlags } from '../../model-flags.js';
import { reportFailure } from '../../output.js';
import { readSets } from '../serve/sets.js';
import { ProtocolOutput } from './protocol-output.js';

/** For a step that cannot be interrupted, such as a compile, or a reply that nobody reads. */
const STOP_MS = 1000;

export async function mcp({ sets: folder, ...flags }: ModelFlags & { readonly sets?: string }): Promise<void> {
  checkLoadOptions(flags);
  const { sets, taught } = await readSets({ sets: folder }, flags, notice);
  const output = new ProtocolOutput(flags);
  const server = startMcp({
    model: { ...loadOptionsOf(flags), taught: [...(flags.taught ?? []), ...taught] },
    sets,
    input: process.stdin,
    write: (line) => output.write(line),
    beforeLoad: (signal) => output.guard(signal),
    onLoadFailure: reportFailure,
  });
  if (process.stdin.isTTY)
    notice('waiting for MCP messages; have an agent start this command, as --print-config shows, or press Ctrl+C');
  try {
    await Promise.race([hostLeft(), output.ended]);
    // The last messages may not have reached their handlers yet.
    await nextTurn();
  } finally {
    setTimeout(() => process.exit(), STOP_MS).unref();
    process.stdin.destroy();
    await server.close();
  }
}

function hostLeft(): Promise<unknown> {
  return new Promise((resolve) => {
    process.stdin.once('end', resolve).once('close', resolve);
    process.once('SIGINT', resolve).once('SIGTERM', resolve);
  });
}
