import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Command } from 'commander';
import { printJson } from '../../output.js';

const MAIN = fileURLToPath(new URL('../../main.js', import.meta.url));
const PATH_FLAGS = ['--sets', '--taught', '--model-dir', '--calibration'];
/** Those that choose the model, or say where it is. Keys and tokens are left out, as settings get shared. */
const VARIABLES = ['KEV_MODEL', 'KEV_THREADS', 'KEV_CACHE_DIR', 'HF_HOME', 'HF_HUB_CACHE', 'XDG_CACHE_HOME'];

/** A desktop host starts a server in a folder of its own choice, without the shell's PATH or other variables. */
export function printConfig(command: Command): Promise<void> {
  const flags = command.options.flatMap((option) => {
    const [flag, name] = [option.long as string, option.attributeName()];
    if (flag === '--print-config' || command.getOptionValueSource(name) !== 'cli') return [];
    return [command.getOptionValue(name)].flat().flatMap((value) => {
      if (value === true) return flag;
      const isPath = PATH_FLAGS.includes(flag) || (flag === '--package' && existsSync(value));
      return [flag, isPath ? resolve(value) : String(value)];
    });
  });
  const given = VARIABLES.filter((name) => process.env[name]);
  const env = given.length > 0 ? Object.fromEntries(given.map((name) => [name, process.env[name]])) : undefined;
  return printJson({ mcpServers: { kev: { command: process.execPath, args: [MAIN, 'mcp', ...flags], env } } });
}
