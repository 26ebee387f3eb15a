import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { hasTool } from '../../support/tools.js';

export const TOOLS = join(process.env.KEV_TOOLS_DIR ?? join(tmpdir(), 'kev-serve-tools'), 'http');
export const tool = (name) => join(TOOLS, 'env/bin', name);
export const hasHttpTools = () => hasTool(existsSync(join(TOOLS, 'ready')), 'the tools of .ci/install-http');

export function onPath(name) {
  return process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
}

/** Returns what the program printed. No proxy may stand between it and a loopback server. */
export async function run(program, args, { env = {}, cwd = undefined } = {}) {
  const options = { cwd, env: { ...process.env, NO_PROXY: '*', no_proxy: '*', ...env } };
  const { stdout } = await promisify(execFile)(program, args, options).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}
