import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, openSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { CLI } from '../support/cli.js';
import { scratchDir } from '../support/fixtures.js';

export const TOOLS = join(process.env.KEV_TOOLS_DIR ?? join(tmpdir(), 'kev-serve-tools'), 'platforms');
export const isInstalled = existsSync(join(TOOLS, 'wine'));

/** qemu looks here before it looks at the real root. onnxruntime crashes on an x64 list of processors. */
function armRoot() {
  const root = scratchDir();
  const processor = (at) =>
    `processor\t: ${at}\nFeatures\t: fp asimd atomics fphp asimdhp asimdrdm asimddp\nCPU implementer\t: 0x41\n` +
    'CPU architecture: 8\nCPU variant\t: 0x4\nCPU part\t: 0xd0c\nCPU revision\t: 1\n\n';
  mkdirSync(join(root, 'proc'));
  writeFileSync(join(root, 'proc/cpuinfo'), [0, 1].map(processor).join(''));
  for (const [name, folder] of Object.entries({ usr: 'usr', lib: 'usr/lib' }))
    symlinkSync(join(TOOLS, 'arm', folder), join(root, name));
  return root;
}

/** Packaged apps leave DirectML out, so nothing may need it. */
const WINE = { WINEPREFIX: join(TOOLS, 'wine'), WINEDEBUG: '-all', WINEDLLOVERRIDES: 'directml=' };

/** For each system, the command that starts its Node. */
export const SYSTEMS = {
  'Windows, under wine': () => [
    'wine',
    join(TOOLS, 'windows/node.exe'),
    '-r',
    join(import.meta.dirname, 'wine-gaps.cjs'),
  ],
  'Arm, under qemu': () => ['qemu-aarch64', '-cpu', 'neoverse-n1', '-L', armRoot(), join(TOOLS, 'arm/usr/bin/node')],
};

/** Starts kev-serve, or another script. Its three streams are files, because Node cannot use Linux's pipes under wine. */
export function start([command, ...node], args, { cwd, input = '', env = {}, script = CLI }) {
  const folder = scratchDir();
  const paths = ['in', 'out', 'err'].map((name) => join(folder, name));
  writeFileSync(paths[0], input);
  const child = spawn(command, [...node, script, ...args], {
    cwd,
    env: { ...process.env, ...WINE, KEV_CACHE_DIR: 'cache', ...env },
    stdio: paths.map((path, at) => openSync(path, at === 0 ? 'r' : 'w')),
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const printed = () => ({ stdout: readFileSync(paths[1], 'utf8'), stderr: readFileSync(paths[2], 'utf8') });
  return { child, printed, ended: once(child, 'exit').then(([status]) => ({ status, ...printed() })) };
}
