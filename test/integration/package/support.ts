import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { sharedFolder } from '../../native/support/shared.js';
import { mustRun } from '../../native/support/tools.js';
import { ROOT, scratchDir } from '../../support/fixtures.js';
import { hasTool } from '../../support/tools.js';

const FOLDER = process.env.KEV_TOOLS_DIR ?? join(tmpdir(), 'kev-serve-tools');

export const TOOLS = {
  nodeLts: join(FOLDER, 'node-lts/bin/node'),
  npm10: join(FOLDER, 'npm-10/node_modules/.bin/npm'),
  actionlint: join(FOLDER, 'actionlint/bin/actionlint'),
  electronBuilder: join(FOLDER, 'electron-builder/node_modules/.bin/electron-builder'),
  electronForge: join(FOLDER, 'electron-forge/node_modules/.bin/electron-forge'),
};

export const hasTools = () => hasTool(Object.values(TOOLS).every(existsSync), 'the tools of .ci/install-package');

export function write(path, content = '') {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

export const filesIn = (folder) => readdirSync(folder, { recursive: true });

const which = (command) => execFileSync('sh', ['-c', `command -v ${command}`], { encoding: 'utf8' }).trim();

/** Runs shell lines on a user's machine, which has Node, npm and git, but no compiler, make or Python. */
export function newShell({ node = process.execPath, npm = which('npm') } = {}) {
  const bin = scratchDir();
  const basics = ['git', 'sh', 'sed', 'basename', 'uname'].map((name) => [name, which(name)]);
  const programs = { node, npm, npx: join(dirname(npm), 'npx'), ...Object.fromEntries(basics) };
  for (const [name, path] of Object.entries(programs)) symlinkSync(path, join(bin, name));
  // What `npm run` added for this checkout would hide what a user has to set.
  const ofThisCheckout = /^(onnxruntime|npm_(?!config)|npm_config_(onnxruntime|local_prefix|allow_scripts))/i;
  const inherited = Object.entries(process.env).filter(([name]) => !ofThisCheckout.test(name));
  const quicker = { npm_config_prefer_offline: 'true', npm_config_audit: 'false' };
  const env = { ...Object.fromEntries(inherited), ...quicker, PATH: bin };
  return (line, cwd) => mustRun(programs.sh, ['-c', line], { cwd, env });
}

/** The package as npm would publish it, packed once for all the tests that install it. */
export async function packedTarball() {
  const pack = (folder) => newShell()(`npm pack --ignore-scripts --pack-destination "${folder}"`, ROOT);
  const folder = await sharedFolder('tarball', pack);
  return join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.tgz')),
  );
}

/** A git repository of the working tree as it is now. */
export async function snapshotRepository() {
  const folder = join(scratchDir(), 'kev-serve');
  const files = await mustRun('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: ROOT });
  for (const file of files.split('\0').filter((name) => name && existsSync(join(ROOT, name)))) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    cpSync(join(ROOT, file), join(folder, file));
  }
  const identity = '-c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false';
  await mustRun('sh', ['-c', `git init -q && git add -A && git ${identity} commit -qm snapshot`], { cwd: folder });
  return folder;
}
