import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { copyFile, mkdir, readdir, readFile, rename, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { aborted } from '../../core/abort.js';
import { KevError, messageOf } from '../../core/errors.js';
import { ADDON_FILE, PACKAGE_ROOT } from './addon-loader.js';
import { reasonOf } from './failures.js';

const require = createRequire(import.meta.url);

const FAILURE_HOLDS_MS = 60 * 60 * 1000;
/** A standard header or xcrun is missing, as after half an upgrade. Apple's installer then sees nothing to do. */
const BROKEN_TOOLS = /fatal error: '\w+' file not found|invalid active developer path|No Xcode or CLT version/;

/** The files of a build, by their path in the build folder. */
export type AddonSources = ReadonlyMap<string, Buffer>;

export async function readAddonSources(): Promise<AddonSources> {
  // The package ships no binding.gyp of its own, because npm would then run node-gyp on every platform.
  const sources = new Map([['binding.gyp', Buffer.from('{ "includes": ["native/addon.gypi"] }\n')]]);
  const add = async (from: string, to: string, pattern: RegExp) => {
    const names = (await readdir(from)).filter((name) => pattern.test(name)).sort();
    for (const name of names) sources.set(`${to}/${name}`, await readFile(join(from, name)));
  };
  try {
    await add(join(PACKAGE_ROOT, 'native'), 'native', /\.(h|cc|mm|gypi)$/);
    await add(dirname(require.resolve('node-addon-api/package.json')), 'node_modules/node-addon-api', /\.h$/);
  } catch (error) {
    throw new KevError(
      'engine_unavailable',
      `the Core ML addon's source is incomplete (${reasonOf(error)}); install kev-serve again`,
      { cause: error },
    );
  }
  return sources;
}

/** Names the binary that these sources give. Node-API is stable, so it does not depend on Node's version. */
export function addonBuildKey(sources: AddonSources): string {
  const hash = createHash('sha256');
  for (const [name, content] of sources) hash.update(`${name}\0${content.length}\0`).update(content);
  return `${hash.digest('hex').slice(0, 16)}-${process.arch}`;
}

export interface AddonBuild {
  readonly sources: AddonSources;
  /** An empty folder to build in. */
  readonly scratch: string;
  /** The folder that receives the addon. */
  readonly destination: string;
  /** Where the tools' output is kept when they fail. For an hour, it stands in for the same build. */
  readonly logPath: string;
  readonly signal?: AbortSignal;
  readonly onStart?: () => void;
}

/** Builds from copies, by relative paths only: the makefiles that gyp writes break on a path with a space. */
export async function buildAddon(build: AddonBuild): Promise<void> {
  const { sources, scratch, destination, logPath, signal } = build;
  const heading = await describeBuild(sources, await developerFolder(scratch, signal));
  const earlier = await recentLog(logPath);
  if (earlier?.startsWith(heading)) throw buildFailure(earlier, logPath);

  build.onStart?.();
  for (const [name, content] of sources) {
    await mkdir(dirname(join(scratch, name)), { recursive: true });
    await writeFile(join(scratch, name), content);
  }
  const nodeGyp = require.resolve('node-gyp/bin/node-gyp.js');
  const options = [`--arch=${process.arch}`, '--release', '--jobs=max', ...(await linkNodeHeaders(scratch))];
  const { failed, wasKilled, output } = await run(
    process.execPath,
    [nodeGyp, 'configure', 'build', ...options],
    scratch,
    signal,
  );
  if (failed) {
    // A build that Ctrl-C stopped says nothing about the next.
    await writeFile(logPath, wasKilled ? output : heading + output);
    throw buildFailure(output, logPath);
  }
  // macOS remembers a signature by inode, and kills a process that loads a file which was rewritten in place.
  const aside = join(destination, `${ADDON_FILE}.${process.pid}`);
  try {
    await copyFile(join(scratch, 'build', 'Release', ADDON_FILE), aside);
    await rename(aside, join(destination, ADDON_FILE));
  } finally {
    await rm(aside, { force: true });
  }
}

/** Asked first: without the tools, macOS's python3 and make are stubs that open an installer window. */
async function developerFolder(cwd: string, signal: AbortSignal | undefined): Promise<string> {
  const { failed, output } = await run('xcode-select', ['--print-path'], cwd, signal);
  if (!failed) return output.trim();
  throw new KevError(
    'engine_unavailable',
    "the Core ML addon is built on first use, which needs Apple's Command Line Tools; install them with xcode-select --install",
  );
}

/** A log's first line. It changes with the sources, Node, the choice of tools, and their reinstallation. */
async function describeBuild(sources: AddonSources, tools: string): Promise<string> {
  const installed = (await stat(tools).catch(() => undefined))?.ctime;
  const { CXX, SDKROOT } = process.env;
  return `${JSON.stringify({ addon: addonBuildKey(sources), node: process.version, tools, installed, CXX, SDKROOT })}\n`;
}

async function recentLog(path: string): Promise<string | undefined> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats || Math.abs(Date.now() - stats.mtimeMs) > FAILURE_HOLDS_MS) return undefined;
  return readFile(path, 'utf8').catch(() => undefined);
}

function buildFailure(output: string, logPath: string): KevError {
  const remedy = BROKEN_TOOLS.test(output)
    ? "Apple's Command Line Tools are damaged, so delete and reinstall them (sudo rm -rf /Library/Developer/CommandLineTools && xcode-select --install)"
    : "install or update Apple's Command Line Tools, version 15 or later (xcode-select --install)";
  return new KevError(
    'engine_unavailable',
    `building the Core ML addon failed: ${firstError(output)} (full log: ${logPath}); ${remedy}; kev-serve doctor tries the build again`,
    { details: { log: logPath } },
  );
}

/** Most installations of Node include its headers. For the others, node-gyp downloads them. */
async function linkNodeHeaders(scratch: string): Promise<string[]> {
  const headers = join(dirname(realpathSync(process.execPath)), '..', 'include', 'node');
  if (!['node_api.h', 'common.gypi'].every((name) => existsSync(join(headers, name)))) return [];
  await mkdir(join(scratch, 'node-headers', 'include'), { recursive: true });
  await symlink(headers, join(scratch, 'node-headers', 'include', 'node'));
  return ['--nodedir=node-headers'];
}

/** Captures the output, since our own stdout may be carrying JSON. */
function run(command: string, args: string[], cwd: string, signal: AbortSignal | undefined) {
  // node-gyp lets these settings of a surrounding npm script override its arguments.
  const inherited = Object.entries(process.env).filter(([name]) => !/^npm_config_(arch|debug)$/i.test(name));
  const env = { ...Object.fromEntries(inherited), ELECTRON_RUN_AS_NODE: '1' };
  return new Promise<{ failed: boolean; wasKilled: boolean; output: string }>((resolve, reject) => {
    execFile(command, args, { cwd, env, signal, maxBuffer: 2 ** 26 }, (error, stdout, stderr) => {
      if (signal?.aborted) reject(aborted(signal));
      else
        resolve({
          failed: error !== null,
          wasKilled: Boolean(error?.signal),
          output: stdout + stderr || messageOf(error),
        });
    });
  });
}

function firstError(output: string): string {
  const lines = output.trim().split('\n');
  return reasonOf(lines.find((line) => /\berror:|^gyp: /i.test(line)) ?? lines.at(-1));
}
