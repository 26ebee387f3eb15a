import { type ChildProcess, execFile, spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, it } from 'vitest';
import { ROOT } from '../../support/fixtures.js';

export const NODE_PREFIX = join(dirname(realpathSync(process.execPath)), '..');
export const NODE_HEADERS = join(NODE_PREFIX, 'include/node');
export const MACOS_HEADERS = join(ROOT, '.cache/macos-headers');
export const GNUSTEP_HEADERS = '/usr/include/GNUstep';

function ask(command, ...args) {
  return spawnSync(command, args, { encoding: 'utf8' }).stdout?.trim() ?? '';
}

export const CLANG_RESOURCES = ask('clang', '-print-resource-dir');
export const LIBCXX_HEADERS = join(CLANG_RESOURCES, '../../../include/c++/v1');
export const GCC_HEADERS = ask('gcc', '-print-file-name=include');
export const ASAN_RUNTIME = ask('clang', '-print-file-name=libclang_rt.asan-x86_64.so');

const NEEDED_PATHS = {
  "Node's headers": NODE_HEADERS,
  "macOS's C headers": MACOS_HEADERS,
  GNUstep: GNUSTEP_HEADERS,
  libobjc: join(GCC_HEADERS, 'objc'),
  'the blocks runtime': '/usr/include/Block.h',
  'libc++': LIBCXX_HEADERS,
  ASan: ASAN_RUNTIME,
};

const missing = [
  ...['clang++', 'clang-format', 'make', 'python3'].filter((command) => !ask(command, '--version')),
  ...Object.keys(NEEDED_PATHS).filter((name) => !existsSync(NEEDED_PATHS[name])),
];

/** `describe`, for tests that need the native tools. Without them the tests are skipped, except in CI. */
export function describeNative(name, body) {
  if (missing.length === 0) return describe(name, body);
  const reason = `missing ${missing.join(', ')}. On Debian 12, run .ci/install-native`;
  return describe(name, () => {
    it('has its tools', (context) => {
      if (process.env.CI === 'true') throw new Error(reason);
      process.stderr.write(`Skipping "${name}": ${reason}\n`);
      context.skip(reason);
    });
  });
}

/** Starts a program. The promise has the process as `child`, and resolves however it ends. */
export function run(command, args, { input = '', ...options } = {}) {
  let child: ChildProcess;
  const promise = new Promise((resolve) => {
    child = execFile(command, args, { maxBuffer: 2 ** 28, ...options }, (_error, stdout, stderr) =>
      resolve({ status: child.exitCode ?? child.signalCode, stdout, stderr }),
    );
  });
  // A program may end without reading its input.
  child.stdin.on('error', () => {}).end(input);
  return Object.assign(promise, { child });
}

export async function mustRun(command, args, options = {}) {
  const { status, stdout, stderr } = await run(command, args, options);
  if (status !== 0) throw new Error(`${command} ended with ${status}:\n${stderr}`);
  return stdout;
}
